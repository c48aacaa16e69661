// The user's own password, and what this browser remembers.

import { post } from "../../core/api.js";
import { TIME_ZONE, words } from "../../core/format.js";
import { session, signOut } from "../../core/site.js";
import { chime, soundChoice, soundWanted } from "../../core/sound.js";
import { chooseTheme, theme } from "../../core/theme.js";
import { html } from "../../core/ui.js";
import { Button, Segments } from "../../parts/buttons.js";
import { FormDialog, Opener } from "../../parts/dialogs.js";
import { Check, Password, useFields } from "../../parts/forms.js";
import { Card, Facts } from "../../parts/layout.js";
import { toast } from "../../parts/notices.js";

const THEMES = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

function PasswordDialog({ onClose }) {
  const { values, field } = useFields({ old: "", new: "" });
  return html`
    <${FormDialog}
      title="Change your password"
      onClose=${onClose}
      onSubmit=${() => post("session/password", values).then(() => toast("Password changed"))}
    >
      <${Password} label="Present password" autocomplete="current-password" required ...${field("old")} />
      <${Password} label="New password" required ...${field("new")} />
    <//>
  `;
}

export function Account() {
  const { user, version, time_zone: siteZone } = session.use();
  soundChoice.use();
  const facts = [
    ["Role", words(user.role)],
    ["Times are shown in", TIME_ZONE],
    ["Schedules follow", siteZone],
    ["Watchline", version],
  ];
  return html`
    <div class="halves">
      <${Card} title=${user.name} text=${user.id === null && "Signed in with a token"}>
        <${Facts} facts=${facts} />
        <div class="row">
          ${
            user.id !== null &&
            html`
              <${Opener}
                dialog=${(close) => html`
                  <${PasswordDialog} onClose=${close} />
                `}
              >
                Change password
              <//>
            `
          }
          <${Button} onClick=${signOut}>Sign out<//>
        </div>
      <//>
      <${Card} title="This browser">
        <${Segments} label="Theme" choices=${THEMES} value=${theme.use()} onChange=${chooseTheme} />
        <${Check}
          label="Sound for new alarms"
          hint="It repeats until someone acknowledges them."
          value=${soundWanted()}
          onChange=${soundChoice.set}
        />
        <div class="row"><${Button} icon="sound" onClick=${() => setTimeout(chime, 100)}>Play the sound<//></div>
      <//>
    </div>
  `;
}

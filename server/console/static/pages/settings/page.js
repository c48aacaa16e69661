// Settings. All but the user's own account are for admins.

import { link } from "../../core/router.js";
import { may } from "../../core/site.js";
import { html } from "../../core/ui.js";
import { Tabs } from "../../parts/buttons.js";
import { Heading } from "../../parts/layout.js";
import { Displays, Tokens, Users } from "./access.js";
import { Account } from "./account.js";
import { Audit } from "./audit.js";
import { Destinations } from "./destinations.js";
import { Retention } from "./retention.js";

const PARTS = {
  destinations: ["Destinations", Destinations],
  users: ["Users", Users],
  tokens: ["Tokens", Tokens],
  displays: ["Wall displays", Displays],
  retention: ["Retention", Retention],
  audit: ["Audit log", Audit],
  account: ["My account", Account],
};

export function Settings({ path: [part, id] }) {
  const names = may("admin") ? Object.keys(PARTS) : ["account"];
  const current = names.includes(part) ? part : names[0];
  return html`
    <div class="page">
      <${Heading} title="Settings" />
      <${Tabs}
        label="Settings"
        tabs=${names.map((name) => [name, PARTS[name][0]])}
        current=${current}
        to=${(name) => link(`settings/${name}`)}
      />
      <div class="stack"><${PARTS[current][1]} id=${id} /></div>
    </div>
  `;
}

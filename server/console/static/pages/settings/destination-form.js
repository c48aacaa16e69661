// One screen that connects Watchline to a webhook, an MQTT broker or a video management system.

import { patch, post } from "../../core/api.js";
import { cameras, choicesOf, ruleChoices, rules } from "../../core/site.js";
import { html } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { Check, Chips, Form, Input, NumberInput, Password, useFields } from "../../parts/forms.js";

/** `own` are the fields that only this kind has, as a new one starts. */
export const KINDS = {
  webhook: {
    title: "Webhook",
    text: "Posts each alarm as signed JSON.",
    example: "https://example.com/alarms",
    own: {},
  },
  mqtt: {
    title: "MQTT",
    text: "Publishes to a broker. Home Assistant finds it by itself.",
    example: "mqtt://192.0.2.20:1883",
    own: { username: null, password: null, topic_prefix: "watchline", home_assistant: true, verify_tls: true },
  },
  milestone: {
    title: "Milestone XProtect",
    text: "Sends analytics events to its event server.",
    example: "http://192.0.2.20:9090",
    hint: "Analytics events are off in XProtect until you enable them.",
    idHint: "Its GUID or address in XProtect",
    own: { message: "Watchline", external_ids: {} },
  },
  nx: {
    title: "Nx Witness",
    text: "Sends generic events to its server.",
    example: "https://192.0.2.20:7001",
    idHint: "Its device id in Nx Witness",
    own: { username: null, password: null, verify_tls: true, external_ids: {} },
  },
};

const COMMON = { name: "", url: "", enabled: true, cameras: null, rules: null, heartbeat_seconds: null };

function ExternalIds({ shown, hint, value: ids, onChange }) {
  function set(camera, text) {
    onChange(Object.fromEntries(Object.entries({ ...ids, [camera.id]: text.trim() }).filter(([, id]) => id)));
  }
  return html`
    <fieldset class="field">
      <legend>Each camera’s id over there, so that its events open the right video</legend>
      <div class="pair inset">
        ${shown.map(
          (camera) => html`
            <${Input}
              key=${camera.id}
              label=${camera.name}
              placeholder=${hint}
              value=${ids[camera.id]}
              onChange=${(text) => set(camera, text)}
            />
          `,
        )}
      </div>
    </fieldset>
  `;
}

export function DestinationForm({ kind, destination, onSaved, back }) {
  const { title, example, hint, idHint, own } = KINDS[kind];
  const initial = Object.entries({ ...COMMON, name: title, ...own });
  const { values, field } = useFields(
    Object.fromEntries(
      initial.map(([name, usual]) => [name, destination && name in destination ? destination[name] : usual]),
    ),
  );
  const sends = (camera) => !values.cameras || values.cameras.includes(camera);
  const offered = rules.get().filter((rule) => values.rules?.includes(rule.id) || (rule.alarm && sends(rule.camera)));

  async function save() {
    const fields = { ...values, password: values.password || undefined };
    if ("username" in own) fields.username ||= null;
    await onSaved(
      await (destination ? patch(`destinations/${destination.id}`, fields) : post("destinations", { ...fields, kind })),
    );
  }
  return html`
    <${Form}
      submit=${values.enabled ? "Save and test" : "Save"}
      onSubmit=${save}
      actions=${html`
        <${Button} href=${back}>${destination ? "Back" : "Cancel"}<//>
      `}
    >
      <${Input} label="Name" required maxlength="200" ...${field("name")} />
      <${Input} label="URL" required inputmode="url" placeholder=${example} hint=${hint} ...${field("url")} />
      ${
        "username" in own &&
        html`
          <div class="pair">
            <${Input} label="User name" required=${kind === "nx"} ...${field("username")} />
            <${Password} label="Password" placeholder=${destination && "Unchanged"} ...${field("password")} />
          </div>
        `
      }
      ${
        kind === "mqtt" &&
        html`
          <${Input} label="Topic prefix" required ...${field("topic_prefix")} />
          <${Check} label="Announce the cameras to Home Assistant" ...${field("home_assistant")} />
        `
      }
      ${
        kind === "milestone" &&
        html`
          <${Input}
            label="Event name"
            hint="Exactly as the analytics event is named in XProtect."
            required
            ...${field("message")}
          />
        `
      }
      ${
        "verify_tls" in own &&
        /^(https|mqtts):/i.test(values.url) &&
        html`
          <${Check}
            label="Check the server’s certificate"
            ...${field("verify_tls")}
            hint="Without the check, someone on the network could read the password."
          />
        `
      }
      <${Chips} label="Cameras" every="All" choices=${choicesOf(cameras.get())} ...${field("cameras")} />
      <${Chips} label="Rules" every="All" choices=${ruleChoices(offered)} ...${field("rules")} />
      ${
        idHint &&
        html`
          <${ExternalIds}
            shown=${cameras.get().filter(({ id }) => sends(id))}
            hint=${idHint}
            ...${field("external_ids")}
          />
        `
      }
      <${NumberInput}
        label="Heartbeat every (seconds)"
        placeholder="None"
        min="5"
        step="1"
        ...${field("heartbeat_seconds")}
        hint="Lets the other side notice when Watchline falls silent."
      />
      <${Check} label="Send alarms" ...${field("enabled")} />
    <//>
  `;
}

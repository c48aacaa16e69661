// Where alarms are sent, with a test, the log of deliveries, and sending again.

import { all, post, remove } from "../../core/api.js";
import { clock, counted, moment, number, sentence, words } from "../../core/format.js";
import { useEvery } from "../../core/pulse.js";
import { useLoad, useNewest } from "../../core/requests.js";
import { go, link } from "../../core/router.js";
import { html, useState } from "../../core/ui.js";
import { Button, Older } from "../../parts/buttons.js";
import { Remover, SecretDialog } from "../../parts/dialogs.js";
import { Select } from "../../parts/forms.js";
import { Card, Table } from "../../parts/layout.js";
import { Badge, Empty, Loaded, Notice, toast } from "../../parts/notices.js";
import { DestinationForm, KINDS } from "./destination-form.js";

const LIST = "settings/destinations";
const TONES = { delivered: "good", pending: "warn", failed: "bad" };

function Standing({ destination: { enabled, last, pending } }) {
  const [tone, text] = !enabled
    ? ["", "Off"]
    : !last
      ? ["", "Nothing sent yet"]
      : last.ok
        ? ["good", "Working"]
        : ["bad", "Failing"];
  return html`
    <div class="row">
      <${Badge} tone=${tone}>${text}<//>
      ${
        pending > 0 &&
        html`
          <${Badge} tone="warn">${number(pending)} waiting<//>
        `
      }
    </div>
    ${
      enabled &&
      last &&
      !last.ok &&
      html`
        <small>${sentence(last.outcome)}</small>
      `
    }
  `;
}

function Deliveries({ destination }) {
  const [state, setState] = useState(null);
  const path = `destinations/${destination.id}/deliveries`;
  const list = useNewest(path, { state, limit: 25 }, useEvery(2));
  const resend = (delivery) =>
    post(`${path}/${delivery.id}/resend`)
      .then(list.reload)
      .then(() => toast("It is on its way"));
  const columns = [
    [
      "Event",
      ({ event, subject, created }) => html`
        ${
          event === null
            ? words(subject)
            : html`
                <a href=${link(`alarms/${event}`)}>Event ${event}</a>
              `
        }
        <small>${moment(created)}</small>
      `,
    ],
    [
      "State",
      (delivery) => html`
        <${Badge} tone=${TONES[delivery.state]}>${words(delivery.state)}<//>
        <small>
          ${[
            delivery.outcome,
            delivery.attempts > 1 && counted(delivery.attempts, "attempt"),
            delivery.due && `next at ${clock(delivery.due)}`,
          ]
            .filter(Boolean)
            .join(" · ")}
        </small>
      `,
    ],
    [
      "",
      (delivery) =>
        delivery.event !== null &&
        html`
          <${Button} kind="small" onClick=${() => resend(delivery)}>Resend<//>
        `,
    ],
  ];
  const states = [[null, "All"], ...Object.keys(TONES).map((name) => [name, words(name)])];
  return html`
    <${Card}
      title="Delivery log"
      kind="flush"
      actions=${html`
        <${Select} bare label="State" choices=${states} value=${state} onChange=${setState} />
      `}
    >
      <${Loaded} from=${list}>
        ${({ items }) =>
          items.length
            ? html`
                <${Table} columns=${columns} rows=${items} />
              `
            : html`
                <p class="soft padded">No deliveries${state ? ` are ${state}` : " yet"}.</p>
              `}
      <//>
      <${Older} list=${list} />
    <//>
  `;
}

function Trial({ destination, trial, onTest }) {
  let outcome = null;
  if (trial?.waiting)
    outcome = html`
      <${Notice}>Testing…<//>
    `;
  else if (trial) {
    outcome = html`
      <${Notice} tone=${trial.ok ? "good" : "bad"}>
        <b>${trial.ok ? "The test arrived." : "The test failed."}</b>
        ${` ${sentence(trial.outcome)}`}
      <//>
    `;
  }
  return html`
    <${Card}
      title="Connection"
      actions=${html`
        <${Button} icon="send" busy=${trial?.waiting} onClick=${onTest}>Send a test<//>
      `}
    >
      <div><${Standing} destination=${destination} /></div>
      ${outcome}
    <//>
  `;
}

function Overview({ destinations, reload }) {
  const columns = [
    [
      "Name",
      ({ id, name, url }) => html`
        <a href=${link(`${LIST}/${id}`)}><b>${name}</b></a>
        <small class="clipped">${url}</small>
      `,
    ],
    ["Kind", ({ kind }) => KINDS[kind].title],
    [
      "State",
      (destination) => html`
        <${Standing} destination=${destination} />
      `,
    ],
    [
      "",
      ({ id, name }) => html`
        <${Button} kind="small" href=${link(`${LIST}/${id}`)}>Test and log<//>
        <${Remover}
          name=${name}
          consequence="Alarms that are still waiting for it are not sent."
          onRemove=${() => remove(`destinations/${id}`).then(reload)}
        />
      `,
    ],
  ];
  return html`
    <${Card}
      title="Destinations"
      text="Where alarms are sent. What cannot be delivered waits, and is tried again."
      kind="flush"
    >
      ${
        destinations.length > 0 &&
        html`
          <${Table} columns=${columns} rows=${destinations} />
        `
      }
    <//>
    <nav class="areas" aria-label="Add a destination">
      ${Object.entries(KINDS).map(
        ([kind, { title, text }]) => html`
          <a class="card" href=${link(`${LIST}/${kind}`)}>
            <h2>Add ${title}</h2>
            <p class="soft">${text}</p>
          </a>
        `,
      )}
    </nav>
  `;
}

/** `id` is a destination's, or the kind of a new one. */
export function Destinations({ id }) {
  const list = useLoad((options) => all("destinations", options), [], { refresh: useEvery(3) });
  const [trials, setTrials] = useState({});
  const [secret, setSecret] = useState(null);

  async function test(destination) {
    const show = (trial) => setTrials((before) => ({ ...before, [destination.id]: trial }));
    show({ waiting: true });
    show(await post(`destinations/${destination.id}/test`).catch((error) => ({ ok: false, outcome: error.message })));
  }
  async function onSaved(destination) {
    setSecret(destination.secret);
    await list.reload();
    go(`${LIST}/${destination.id}`, {}, { replace: true });
    toast("Destination saved");
    if (destination.enabled) test(destination);
  }
  function content(destinations) {
    if (!id)
      return html`
        <${Overview} destinations=${destinations} reload=${list.reload} />
      `;
    const destination = destinations.find((one) => String(one.id) === id);
    const kind = destination?.kind ?? id;
    if (!Object.hasOwn(KINDS, kind))
      return html`
        <${Empty} icon="send" title="No such destination" />
      `;
    return html`
      <div class="halves">
        <${Card} title=${KINDS[kind].title} text=${KINDS[kind].text}>
          <${DestinationForm} key=${id} kind=${kind} destination=${destination} onSaved=${onSaved} back=${link(LIST)} />
        <//>
        ${
          destination &&
          html`
            <div class="stack">
              <${Trial} destination=${destination} trial=${trials[id]} onTest=${() => test(destination)} />
              <${Deliveries} key=${id} destination=${destination} />
            </div>
          `
        }
      </div>
    `;
  }
  return html`
    <${Loaded} from=${list}>${content}<//>
    ${
      secret &&
      html`
        <${SecretDialog}
          title="The signing secret"
          secret=${secret}
          onClose=${() => setSecret(null)}
          text="The receiver checks each request’s signature with it, as Standard Webhooks describes."
        />
      `
    }
  `;
}

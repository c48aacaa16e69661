// Who may do what: users, tokens and wall displays.

import { all, patch, post, remove } from "../../core/api.js";
import { date, moment, words } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { link } from "../../core/router.js";
import { cameraName, cameras, choicesOf, refreshSession, session } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { FormDialog, Opener, Remover, SecretDialog } from "../../parts/dialogs.js";
import { Chips, Input, Password, Select, useFields } from "../../parts/forms.js";
import { Card, Table } from "../../parts/layout.js";
import { Empty, Loaded, Notice } from "../../parts/notices.js";

const ROLES = {
  viewer: "Sees pictures, alarms and figures, and searches.",
  operator: "Also takes and closes alarms, arms groups, draws rules and exports.",
  admin: "Also sets up cameras, users and destinations.",
};

const NAME = [
  "Name",
  ({ name }) => html`
    <b>${name}</b>
  `,
];
const CREATED = ["Made", ({ created }) => date(created)];
const RIGHTS = [
  ["Role", ({ role }) => words(role)],
  ["Cameras", (holder) => (holder.cameras ? holder.cameras.map(cameraName).join(", ") || "None" : "All")],
];

const useAll = (path) => useLoad((options) => all(path, options), path);
const removerOf = (list, path, consequence) => (item) => html`
  <${Remover}
    name=${item.name}
    consequence=${consequence}
    onRemove=${() => remove(`${path}/${item.id}`).then(list.reload)}
  />
`;

const Listing = ({ list, columns, empty }) => html`
  <${Loaded} from=${list}>
    ${(rows) =>
      rows.length
        ? html`
            <${Table} columns=${columns} rows=${rows} />
          `
        : empty}
  <//>
`;

const Rights = ({ form: { values, field, change } }) => html`
  <${Select}
    label="Role"
    hint=${ROLES[values.role]}
    choices=${Object.keys(ROLES).map((role) => [role, words(role)])}
    value=${values.role}
    onChange=${(role) => change({ role, ...(role === "admin" && { cameras: null }) })}
  />
  ${
    values.role !== "admin" &&
    html`
      <${Chips}
        label="Cameras"
        every="All, and future ones"
        choices=${choicesOf(cameras.get())}
        ...${field("cameras")}
      />
    `
  }
`;

function UserDialog({ user, onSaved, onClose }) {
  const role = user?.role ?? (session.get().has_users ? "operator" : "admin");
  const form = useFields({ name: user?.name ?? "", password: "", role, cameras: user?.cameras ?? null });
  async function save() {
    const fields = { ...form.values, password: form.values.password || undefined };
    await (user ? patch(`users/${user.id}`, fields) : post("users", fields));
    await Promise.all([onSaved(), refreshSession()]);
  }
  return html`
    <${FormDialog} title=${user ? "Edit the user" : "Add a user"} onSubmit=${save} onClose=${onClose}>
      <${Input} label="Name" required maxlength="200" ...${form.field("name")} />
      <${Password}
        label="Password"
        required=${!user}
        minlength="8"
        hint=${user ? "Leave it empty to keep the present one." : "Eight characters or more."}
        ...${form.field("password")}
      />
      <${Rights} form=${form} />
    <//>
  `;
}

export function Users() {
  const list = useAll("users");
  const dialogFor = (user) => (close) => html`
    <${UserDialog} user=${user} onSaved=${list.reload} onClose=${close} />
  `;
  const remover = removerOf(list, "users", "They are signed out at once. What they did stays in the audit log.");
  const columns = [
    NAME,
    ...RIGHTS,
    ["Last sign-in", (user) => (user.last_sign_in ? moment(user.last_sign_in) : "Never")],
    [
      "",
      (user) => html`
        <${Opener} kind="quiet" icon="draw" label=${`Edit ${user.name}`} dialog=${dialogFor(user)} />
        ${user.id !== session.get().user.id && remover(user)}
      `,
    ],
  ];
  return html`
    <${Card}
      title="Users"
      text="People who sign in with a name and a password."
      kind="flush"
      actions=${html`
        <${Opener} kind="primary" icon="add" dialog=${dialogFor(null)}>Add a user<//>
      `}
    >
      <${Listing}
        list=${list}
        columns=${columns}
        empty=${html`
          <${Empty}
            icon="person"
            title="No users yet"
            text="Add yourself as an admin, and you no longer need the token to sign in."
          />
        `}
      />
    <//>
  `;
}

function TokenDialog({ onMade, onClose }) {
  const form = useFields({ name: "", role: "viewer", cameras: null });
  return html`
    <${FormDialog}
      title="Make a token"
      submit="Make it"
      onSubmit=${() => post("tokens", form.values).then(onMade)}
      onClose=${onClose}
    >
      <${Input} label="Name" hint="What will use it." required maxlength="200" ...${form.field("name")} />
      <${Rights} form=${form} />
    <//>
  `;
}

export function Tokens() {
  const [made, setMade] = useState(null);
  const list = useLoad((options) => all("tokens", options), [], { refresh: made?.id });
  const columns = [NAME, ...RIGHTS, CREATED, ["", removerOf(list, "tokens", "Whatever uses it is refused at once.")]];
  return html`
    <${Card}
      title="Tokens"
      kind="flush"
      text=${html`
        ${"For programs that call "}
        <a href="/api/v1/docs" target="_blank">the API</a>
        .
      `}
      actions=${html`
        <${Opener}
          kind="primary"
          icon="add"
          dialog=${(close) => html`
            <${TokenDialog} onMade=${setMade} onClose=${close} />
          `}
        >
          Make a token
        <//>
      `}
    >
      <${Listing}
        list=${list}
        columns=${columns}
        empty=${html`
          <${Empty} icon="send" title="No tokens" />
        `}
      />
    <//>
    ${
      made &&
      html`
        <${SecretDialog}
          title="Your token"
          text="Send it in the header “Authorization: Bearer …”."
          secret=${made.token}
          onClose=${() => setMade(null)}
        />
      `
    }
  `;
}

function DisplayDialog({ areas, onMade, onClose }) {
  const { values, field } = useFields({ name: "", areas: areas.map((area) => area.id) });
  return html`
    <${FormDialog}
      title="Make a display link"
      submit="Make it"
      ready=${values.areas.length > 0}
      onClose=${onClose}
      onSubmit=${() => post("displays", values).then(onMade)}
    >
      <${Input} label="Name" hint="The display shows it as its title." required maxlength="200" ...${field("name")} />
      ${
        areas.length
          ? html`
              <${Chips} label="Areas" choices=${choicesOf(areas)} ...${field("areas")} />
            `
          : html`
              <${Notice}>
                ${"A display shows areas. "}
                <a href=${link("crowd")}>Add one first</a>
                .
              <//>
            `
      }
    <//>
  `;
}

export function Displays() {
  const [made, setMade] = useState(null);
  const list = useLoad((options) => all("displays", options), [], { refresh: made?.id });
  const { data: areas } = useAll("areas");
  const shownBy = (display) =>
    areas
      ?.filter((area) => display.areas.includes(area.id))
      .map((area) => area.name)
      .join(", ");
  const columns = [
    NAME,
    ["Areas", shownBy],
    CREATED,
    ["", removerOf(list, "displays", "Its link stops working at once.")],
  ];
  const address = made && `${location.origin}/#display=${made.key}`;
  return html`
    <${Card}
      title="Wall displays"
      text="A link that shows crowd figures without a sign-in. It gives no video and can change nothing."
      kind="flush"
      actions=${html`
        <${Opener}
          kind="primary"
          icon="add"
          disabled=${!areas}
          dialog=${(close) => html`
            <${DisplayDialog} areas=${areas} onMade=${setMade} onClose=${close} />
          `}
        >
          Make a link
        <//>
      `}
    >
      <${Listing}
        list=${list}
        columns=${columns}
        empty=${html`
          <${Empty} icon="screen" title="No display links" />
        `}
      />
    <//>
    ${
      made &&
      html`
        <${SecretDialog}
          title="The display’s link"
          text="Open it on the screen. Anyone who has it sees these figures."
          secret=${address}
          onClose=${() => setMade(null)}
        >
          <${Button} icon="screen" href=${address} target="_blank">Open it<//>
        <//>
      `
    }
  `;
}

// Adding one camera, by its URL or through ONVIF. It is tested before anything is stored.

import { post } from "../../core/api.js";
import { number, sentence } from "../../core/format.js";
import { go, link } from "../../core/router.js";
import { cameras, refreshCameras } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { Tabs } from "../../parts/buttons.js";
import { Form, Input, Password, Select, useFields } from "../../parts/forms.js";
import { Card, Heading } from "../../parts/layout.js";
import { Empty, Notice, toast } from "../../parts/notices.js";
import { Picture } from "../../parts/picture.js";
import { FromCsv, FromSiteFile } from "./many.js";

const SIMULATED = "sim://street";
/** Analysis needs no more, and decoding a larger stream is most of a camera's cost. */
const ENOUGH_WIDTH_PX = 640;

const loginOf = ({ username, password }) => (username ? { username, password } : {});

const Login = ({ field, hint }) => html`
  <div class="pair">
    <${Input} label="User name" hint=${hint} ...${field("username")} />
    <${Password} label="Password" ...${field("password")} />
  </div>
`;

/** What the test found, and the last step. */
function Outcome({ trial, name: suggested }) {
  const [name, setName] = useState(suggested ?? `Camera ${cameras.get().length + 1}`);
  async function add() {
    const camera = await post("cameras", { name, url: trial.url }, { query: { check: false } });
    await refreshCameras();
    toast(`“${camera.name}” added. Now draw a line on it.`);
    go(`draw/${camera.id}`);
  }
  return html`
    ${
      trial.ok
        ? html`
            <${Picture} src=${`data:image/jpeg;base64,${trial.jpeg}`} alt="The camera’s picture" />
            <${Notice} tone="good">It works: ${trial.size_px.join(" × ")} pixels.<//>
          `
        : html`
            <${Notice} tone="bad">
              <p>
                <b>No picture.</b>
                ${` ${sentence(trial.reason)}`}
              </p>
              ${
                trial.can_add &&
                html`
                  <p>If it is only switched off, you can add it, and Watchline keeps trying.</p>
                `
              }
            <//>
          `
    }
    ${
      (trial.ok || trial.can_add) &&
      html`
        <${Form} submit=${trial.ok ? "Add this camera" : "Add it anyway"} onSubmit=${add}>
          <${Input} label="Name" required maxlength="200" value=${name} onChange=${setName} />
        <//>
      `
    }
  `;
}

/** `test()` tries the source, and `result` shows how that went for as long as the source stays the same. */
function useTrial(source, name) {
  const [trial, setTrial] = useState(null);
  const key = JSON.stringify(source);
  async function test() {
    setTrial(null);
    setTrial({ key, ...(await post("cameras/test", source)) });
  }
  const result = html`
    <${Card}>
      ${
        trial?.key === key
          ? html`
              <${Outcome} trial=${trial} name=${name} />
            `
          : html`
              <${Empty}
                icon="cameras"
                title="Its picture appears here"
                text="Nothing is stored until you have seen it."
              />
            `
      }
    <//>
  `;
  return { test, result };
}

function ByUrl() {
  const { values, field, change } = useFields({ url: "", username: "", password: "" });
  const { test, result } = useTrial({ url: values.url.trim(), ...loginOf(values) });
  return html`
    <div class="halves">
      <${Card}>
        <${Form} submit="Test" onSubmit=${test}>
          <${Input}
            label="Stream URL"
            required
            inputmode="url"
            placeholder="rtsp://192.0.2.10/stream2"
            ...${field("url")}
            hint="RTSP or HTTP. The camera’s small stream is enough, and costs the least."
          />
          <${Login} field=${field} hint="Unless it is in the URL." />
        <//>
        <p class="soft">
          ${"No camera at hand? "}
          <button class="link" onClick=${() => change({ url: SIMULATED })}>Use a simulated street</button>
        </p>
      <//>
      ${result}
    </div>
  `;
}

function bestStream(streams) {
  const width = (stream) => stream.size_px?.[0] ?? 0;
  const bySize = streams.toSorted((one, other) => width(one) - width(other));
  return streams.indexOf(bySize.find((stream) => width(stream) >= ENOUGH_WIDTH_PX) ?? bySize.at(-1));
}

const describe = ({ name, size_px: size, fps, encoding }) =>
  [name, size?.join(" × "), fps && `${number(fps)} a second`, encoding].filter(Boolean).join(", ");

function ByOnvif() {
  const { values, field } = useFields({ address: "", username: "", password: "" });
  const [device, setDevice] = useState(null);
  const [stream, setStream] = useState(0);
  const { test, result } = useTrial({ url: device?.streams[stream].url, ...loginOf(values) }, device?.name);
  async function lookUp() {
    setDevice(null);
    const found = await post("cameras/onvif", { ...values, address: values.address.trim() });
    if (!found.ok || !found.streams.length) throw new Error(found.reason ?? "the camera offers no stream");
    setStream(bestStream(found.streams));
    setDevice(found);
  }
  return html`
    <div class="halves">
      <div class="stack">
        <${Card}>
          <${Form} submit="Find its streams" onSubmit=${lookUp}>
            <${Input}
              label="Address"
              required
              placeholder="192.0.2.10"
              ...${field("address")}
              hint="With the port, if it is not 80. Many cameras need ONVIF switched on first."
            />
            <${Login} field=${field} />
          <//>
        <//>
        ${
          device &&
          html`
            <${Card} title=${device.name}>
              <${Form} submit="Test" onSubmit=${test}>
                <${Select}
                  label="Stream"
                  value=${stream}
                  onChange=${setStream}
                  hint="A small stream is enough, and costs the least."
                  choices=${device.streams.map((one, index) => [index, describe(one)])}
                />
              <//>
            <//>
          `
        }
      </div>
      ${result}
    </div>
  `;
}

const WAYS = {
  url: ["By URL", ByUrl],
  onvif: ["By ONVIF", ByOnvif],
  csv: ["Many, from CSV", FromCsv],
  site: ["Site file", FromSiteFile],
};

export function AddCamera({ way }) {
  const current = Object.hasOwn(WAYS, way) ? way : "url";
  return html`
    <div class="page">
      <${Heading} title="Add a camera" back=${link("cameras")} />
      <${Tabs}
        label="How to add"
        current=${current}
        to=${(name) => link(`cameras/add/${name}`)}
        tabs=${Object.entries(WAYS).map(([name, [title]]) => [name, title])}
      />
      <${WAYS[current][1]} />
    </div>
  `;
}

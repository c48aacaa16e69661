// Where people and things spent their time, over the camera's picture.

import { get } from "../../core/api.js";
import { duration } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { cameraById, cameras, choicesOf } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { Chart } from "../../parts/chart.js";
import { Select } from "../../parts/forms.js";
import { Card } from "../../parts/layout.js";
import { Gaps, Loaded } from "../../parts/notices.js";
import { Picture, stillOf } from "../../parts/picture.js";

/** One parked car must not wash out every path, so the hottest cells share the last colour. */
const FULL_HEAT_QUANTILE = 0.98;

/** A picture with a pixel for each cell, which the browser smooths as it enlarges it. */
function painted(seconds) {
  const used = seconds
    .flat()
    .filter(Boolean)
    .sort((one, other) => one - other);
  const most = used[Math.floor(used.length * FULL_HEAT_QUANTILE)] ?? 0;
  const canvas = Object.assign(document.createElement("canvas"), { width: seconds[0].length, height: seconds.length });
  const context = canvas.getContext("2d");
  seconds.forEach((row, y) =>
    row.forEach((value, x) => {
      if (!value) return;
      const heat = Math.min(1, value / most);
      context.fillStyle = `hsl(${265 + 150 * heat} 90% 56% / ${0.85 * Math.sqrt(heat)})`;
      context.fillRect(x, y, 1, 1);
    }),
  );
  return { src: canvas.toDataURL(), most };
}

/** Only a camera with a crowded scene has a density model, and so anything to show here. */
function InView({ camera, range }) {
  const { data } = useLoad((options) => get(`cameras/${camera.id}/crowd/history`, range, options), [camera.id, range]);
  if (!data?.peaks.some((peak) => peak !== null)) return null;
  return html`
    <${Chart}
      label="People in view"
      height=${120}
      starts=${data.starts}
      incomplete=${data.peaks.map((peak, index) => peak === null && Date.parse(data.starts[index]) < Date.now())}
      bars=${[{ name: "Most people in view, by the crowd model", tone: "second", values: data.peaks }]}
    />
  `;
}

export function HeatMap({ usual, range }) {
  const [id, setId] = useState(usual);
  const camera = cameraById(id) ?? cameras.get()[0];
  const query = { camera: camera.id, ...range };
  const heat = useLoad(async (options) => {
    const answer = await get("heatmap", query, options);
    return { answer, ...painted(answer.seconds) };
  }, query);
  const legend = ({ answer, most }) => html`
    <div class="row">
      ${
        most
          ? html`
              <small>Briefly</small>
              <span class="heat-scale"></span>
              <small>${duration(most)} or more</small>
            `
          : html`
              <small>Nothing was tracked on this day.</small>
            `
      }
      <span class="end"><${Gaps} answer=${answer} /></span>
    </div>
  `;
  return html`
    <${Card}
      title="Heat map"
      text="Where time was spent"
      actions=${html`
        <${Select} bare label="Camera" choices=${choicesOf(cameras.get())} value=${camera.id} onChange=${setId} />
      `}
    >
      <${Picture} key=${camera.id} src=${stillOf(camera)} alt=${`Heat map of ${camera.name}`} dimmed missing="">
        ${(size) =>
          heat.data &&
          html`
            <image href=${heat.data.src} preserveAspectRatio="none" ...${size} />
          `}
      <//>
      <${Loaded} from=${heat}>${legend}<//>
      <${InView} camera=${camera} range=${range} />
    <//>
  `;
}

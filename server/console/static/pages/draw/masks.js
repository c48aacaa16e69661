// Ignore areas and privacy masks. Both are a camera's list of polygons.

import { patch } from "../../core/api.js";
import { refreshCameras } from "../../core/site.js";
import { html, useState, without } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { Remover } from "../../parts/dialogs.js";
import { Editor, EditorHelp } from "../../parts/editor.js";
import { Form } from "../../parts/forms.js";
import { Icon } from "../../parts/icons.js";
import { Card } from "../../parts/layout.js";
import { LivePicture } from "../../parts/live-picture.js";
import { toast } from "../../parts/notices.js";
import { Polygons } from "../../parts/overlays.js";
import { isDrawn } from "../../parts/rule-types.js";

const KINDS = {
  ignore_areas: {
    title: "Ignore areas",
    name: "area",
    adding: "Draw an ignore area",
    tone: "ignored",
    text: "Nothing here is tracked, but it stays in the picture. For a flag, a screen or a public road.",
    consequence: "What moves there will be tracked again.",
  },
  privacy_masks: {
    title: "Privacy masks",
    name: "mask",
    adding: "Draw a privacy mask",
    tone: "masked",
    text: "Painted over before analysis, and in every later picture and clip. For a neighbour’s window.",
    consequence: "What it hides will be seen and recorded again.",
  },
};

export function Masks({ camera, field }) {
  const { title, name, adding, tone, text, consequence } = KINDS[field];
  const saved = camera[field];
  const [draft, setDraft] = useState(null);
  const onChange = (points) => setDraft({ ...draft, points });
  async function store(polygons) {
    await patch(`cameras/${camera.id}`, { [field]: polygons });
    await refreshCameras();
    setDraft(null);
    toast(`${title} saved`);
  }
  const row = (points, index) => html`
    <div class="row unbroken item">
      <button class="row grow plain" onClick=${() => setDraft({ index, points })}>
        <${Icon} name="zone" />
        <b>Edit ${name} ${index + 1}</b>
      </button>
      <${Remover}
        name=${`${name} ${index + 1}`}
        consequence=${consequence}
        onRemove=${() => store(without(saved, index))}
      />
    </div>
  `;
  return html`
    <div class="split">
      <div class="stack tight">
        ${
          draft
            ? html`
                <${EditorHelp} part=${{ kind: "polygon", name }} points=${draft.points} onChange=${onChange} />
              `
            : html`
                <div class="row editor-help">
                  <${Button} kind="primary" icon="zone" onClick=${() => setDraft({ index: saved.length, points: [] })}>
                    ${adding}
                  <//>
                </div>
              `
        }
        <${LivePicture} camera=${camera} forDrawing>
          ${(size) => html`
            <${Polygons} polygons=${without(saved, draft?.index)} tone=${tone} size=${size} numbered=${!draft} />
            ${
              draft &&
              html`
                <${Polygons} polygons=${[draft.points]} tone="rule chosen" size=${size} />
                <${Editor} kind="polygon" points=${draft.points} size=${size} onChange=${onChange} />
              `
            }
          `}
        <//>
      </div>
      <aside>
        <${Card} title=${title} text=${text} kind=${!draft && "flush"}>
          ${
            draft
              ? html`
                  <${Form}
                    submit=${`Save ${name}`}
                    ready=${isDrawn("polygon", draft.points)}
                    onSubmit=${() => store(saved.toSpliced(draft.index, 1, draft.points))}
                    actions=${html`
                      <${Button} onClick=${() => setDraft(null)}>Cancel<//>
                    `}
                  />
                `
              : html`
                  <div>
                    ${
                      saved.length
                        ? saved.map(row)
                        : html`
                            <p class="soft padded">None yet.</p>
                          `
                    }
                  </div>
                `
          }
        <//>
      </aside>
    </div>
  `;
}

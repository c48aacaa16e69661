// Chooses between the wall display, the sign-in page and the console proper.

import { heartbeat } from "./core/pulse.js";
import { go, route } from "./core/router.js";
import { refreshSession, session, signIn } from "./core/site.js";
import "./core/theme.js";
import { html, render, useLayoutEffect, useState } from "./core/ui.js";
import { Display } from "./pages/display.js";
import { SignIn } from "./pages/sign-in.js";
import { LostBanner, Toasts } from "./parts/notices.js";
import { Shell } from "./shell.js";

function Console({ token }) {
  const known = session.use();
  const user = known?.user;
  const [refusal, setRefusal] = useState(null);

  useLayoutEffect(() => {
    if (!token) return;
    signIn({ token })
      .catch(setRefusal)
      .finally(() => go("", {}, { replace: true }));
  }, [token]);
  useLayoutEffect(() => (user || token ? undefined : heartbeat(2, refreshSession)), [Boolean(user), token]);

  if (token || !known) return null;
  return user
    ? html`
        <${Shell} key=${user.name} />
      `
    : html`
        <${SignIn} refusal=${refusal} />
      `;
}

function App() {
  const { path, query } = route.use();
  const { display, token } = path.length ? {} : query;
  return html`
    <${LostBanner} />
    ${
      display
        ? html`
            <${Display} key=${display} secret=${display} />
          `
        : html`
            <${Console} token=${token} />
          `
    }
    <${Toasts} />
  `;
}

render(
  html`
    <${App} />
  `,
  document.getElementById("console"),
);

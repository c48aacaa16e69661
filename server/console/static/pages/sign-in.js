// Signing in, with a password or with a token.

import { signIn } from "../core/site.js";
import { html, useEffect, useState } from "../core/ui.js";
import { Form, Input, useFields } from "../parts/forms.js";
import { Brand } from "../parts/icons.js";

export function SignIn({ refusal }) {
  const [withToken, setWithToken] = useState(Boolean(refusal));
  const { values, field } = useFields({ name: "", password: "", token: "" });
  const { token, ...login } = values;
  useEffect(() => {
    document.title = "Sign in · Watchline";
    document.querySelector("input").focus();
  }, [withToken]);
  return html`
    <main class="sign-in">
      <div class="card stack">
        <${Brand} />
        <h1>Sign in</h1>
        <${Form}
          key=${withToken}
          submit="Sign in"
          refusal=${withToken && refusal}
          onSubmit=${() => signIn(withToken ? { token: token.trim() } : login)}
        >
          ${
            withToken
              ? html`
                  <${Input}
                    label="Token"
                    type="password"
                    required
                    ...${field("token")}
                    hint="The server printed one at its first start. The command “watchline token” makes another."
                  />
                `
              : html`
                  <${Input} label="Name" autocomplete="username" required ...${field("name")} />
                  <${Input}
                    label="Password"
                    type="password"
                    autocomplete="current-password"
                    required
                    ...${field("password")}
                  />
                `
          }
        <//>
        <button class="link" onClick=${() => setWithToken(!withToken)}>
          ${withToken ? "Use a name and password" : "First time here? Use a token"}
        </button>
      </div>
    </main>
  `;
}

// What every page knows: who is signed in, the cameras, rules and groups, and how the alarms stand.

import { all, get, post, remove } from "./api.js";
import { every, heartbeat } from "./pulse.js";
import { shared } from "./ui.js";

const ROLES = ["viewer", "operator", "admin"];
const NO_ALARMS = { untaken: 0, open: 0, cameras: [], priority: null, revision: null };

export const session = shared(null);
export const cameras = shared(null);
export const rules = shared(null);
export const groups = shared(null);
export const alarms = shared(NO_ALARMS);

export const may = (role) => ROLES.indexOf(session.get()?.user?.role) >= ROLES.indexOf(role);
export const cameraById = (id) => cameras.get().find((camera) => camera.id === Number(id));
export const cameraName = (id) => cameraById(id)?.name ?? `Camera ${id}`;
export const rulesOf = (camera) => rules.get().filter((rule) => rule.camera === camera.id);
export const choicesOf = (items) => items.map((item) => [item.id, item.name]);
export const ruleChoices = (chosen) => chosen.map((rule) => [rule.id, `${cameraName(rule.camera)}: ${rule.name}`]);

/** Of several requests under way the last one made counts, so a slow poll cannot undo what a user has just saved. */
function refresher(value, load) {
  let asked = 0;
  let shown = 0;
  return async (options) => {
    const turn = ++asked;
    const loaded = await load(options);
    if (turn < shown) return;
    shown = turn;
    value.set(loaded);
  };
}

export const refreshSession = refresher(session, (options) => get("session", {}, options));
export const refreshCameras = refresher(cameras, (options) => all("cameras", options));
export const refreshRules = refresher(rules, (options) => all("rules", options));
export const refreshGroups = refresher(groups, (options) => all("groups", options));
export const refreshAlarms = refresher(alarms, (options) => get("alarms/summary", {}, options));
export const refreshSite = () => Promise.all([refreshCameras(), refreshRules(), refreshGroups()]);

export async function signIn(credentials) {
  await post("session", credentials);
  await refreshSession();
}

export async function signOut() {
  await remove("session");
  location.replace("/");
}

/** Keeps all this fresh for a signed-in user, until the function that it returns is called. */
export function follow() {
  // A failure shows through the heartbeat, and the next turn tries again.
  const quietly = (...refreshes) => Promise.allSettled(refreshes.map((refresh) => refresh()));
  const stops = [
    heartbeat(1, async (options) => {
      try {
        const incomplete = [cameras, rules, groups].some((value) => value.get() === null);
        await Promise.all([refreshAlarms(options), incomplete && refreshSite()]);
      } catch (error) {
        if (error.status !== 401) throw error;
        await refreshSession();
      }
    }),
    every(1, () => cameras.get()?.some((camera) => camera.health.state === "starting") && quietly(refreshCameras)),
    every(5, () => !document.hidden && quietly(refreshCameras, refreshGroups)),
    every(20, () => !document.hidden && quietly(refreshRules, refreshSession)),
  ];
  return () => {
    for (const stop of stops) stop();
    for (const value of [cameras, rules, groups]) value.set(null);
    alarms.set(NO_ALARMS);
  };
}

// The alarm sound, which repeats until someone takes the alarms.

import { every } from "./pulse.js";
import { alarms, may } from "./site.js";
import { remembered, shared } from "./ui.js";

const NOTE_SECONDS = 0.18;
const CALM_HZ = [660, 880];
const URGENT_HZ = [880, 1175, 880, 1175];

/** Null until the user chooses. */
export const soundChoice = remembered("sound", null);
/** Browsers play nothing until the user has touched the page. */
export const soundAllowed = shared(false);

/** A viewer cannot take an alarm, so would have no way to end the sound. */
export const soundWanted = () => soundChoice.get() ?? may("operator");

let audio;

function allow() {
  if (!audio) {
    audio = new AudioContext();
    audio.onstatechange = () => soundAllowed.set(audio.state === "running");
  }
  audio.resume().then(audio.onstatechange);
}

export function chime(urgent = false) {
  if (audio?.state !== "running") return;
  (urgent ? URGENT_HZ : CALM_HZ).forEach((frequency, index) => {
    const start = audio.currentTime + index * NOTE_SECONDS;
    const note = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.25, start).exponentialRampToValueAtTime(0.001, start + 2 * NOTE_SECONDS);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 2 * NOTE_SECONDS);
  });
}

addEventListener("click", allow);
addEventListener("keydown", allow);
// A control room's browser can be told to play without a touch, and only trying shows that.
every(3, () => {
  const { untaken, priority } = alarms.get();
  if (!untaken || !soundWanted()) return;
  if (!audio) allow();
  chime(priority === "high" || priority === "critical");
});

// Runs as a worker. Browsers slow a hidden tab's own timers to one a minute, and its alarms must still sound.

if (globalThis.document === undefined) setInterval(() => postMessage(null), 1000);

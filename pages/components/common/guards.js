// What only the browser can know about a click.
if (!window.puStudioGuards) {
  window.puStudioGuards = true;
  const BUTTONS = '[data-testid="stButton"] button, [data-testid="stDownloadButton"] button';
  const SETTLING_MS = 500;
  const on = (kind, listener) => document.addEventListener(kind, listener, true);
  let editedAt = -Infinity;
  let isTyping = false;
  let isReplaying = false;
  let isHeld = false;
  let last = {};

  const isBusy = () =>
    performance.now() - editedAt < SETTLING_MS ||
    document.querySelector('[data-testid="stApp"]').dataset.testScriptState !== "notRunning";

  const keyOf = (button) =>
    [...button.closest('[data-testid="stElementContainer"]').classList].find((name) => name.startsWith("st-key-"));

  // A value is sent when its field is left, which may be by the very click that asks for a file.
  on("input", (event) => {
    isTyping = event.target.type !== "file";
    editedAt = performance.now();
  });
  on("focusout", () => {
    if (isTyping) editedAt = performance.now();
    isTyping = false;
  });

  // A page may complete its address in several steps. Back should undo the user's step, not one of those.
  let hasActed = false;
  for (const kind of ["click", "keydown", "change", "drop"]) on(kind, () => { hasActed = true; });
  const pushState = history.pushState.bind(history);
  history.pushState = (...entry) => {
    if (hasActed) pushState(...entry);
    else history.replaceState(...entry);
    hasActed = false;
  };

  const clickWhenSettled = (key) => {
    if (isBusy()) return setTimeout(clickWhenSettled, 50, key);
    isReplaying = true;
    document.getElementsByClassName(key)[0]?.querySelector("button")?.click();
    isReplaying = false;
  };

  // The press counts, since the new value may move the button away before it is released.
  on("mousedown", (event) => {
    const button = event.button === 0 && event.target.closest?.(BUTTONS);
    const key = button && keyOf(button);
    isHeld = Boolean(key) && isTyping && event.detail < 2;
    if (isHeld) {
      editedAt = performance.now();
      document.activeElement.blur();
      clickWhenSettled(key);
    }
  });

  on("click", (event) => {
    const button = event.target.closest?.(BUTTONS);
    if (!button || isReplaying) return;
    const earlier = last;
    last = { key: keyOf(button), x: event.clientX, y: event.clientY, time: performance.now() };
    // The second half of a double click would land on whatever has moved under the pointer.
    const hasSlid = last.key !== earlier.key && last.time - earlier.time < SETTLING_MS &&
      Math.hypot(last.x - earlier.x, last.y - earlier.y) < 4;
    if (event.detail > 1 || (event.detail && (isHeld || hasSlid))) return event.stopPropagation();
    if (last.key?.startsWith("st-key-download-") && isBusy()) {
      event.stopPropagation();
      clickWhenSettled(last.key);
    }
  });
}

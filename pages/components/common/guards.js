// What only the browser can know about a click.
if (!window.puStudioGuards) {
  window.puStudioGuards = true;
  const BUTTONS = '[data-testid="stButton"] button, [data-testid="stDownloadButton"] button';
  const SETTLING_MS = 500;
  let editedAt = -Infinity;
  let isTyping = false;
  let isReplaying = false;

  const isBusy = () =>
    performance.now() - editedAt < SETTLING_MS ||
    document.querySelector('[data-testid="stApp"]').dataset.testScriptState !== "notRunning";

  // A value is sent when its field is left, which may be by the very click that asks for a file.
  document.addEventListener("input", () => { isTyping = true; editedAt = performance.now(); }, true);
  document.addEventListener("focusout", () => {
    if (isTyping) editedAt = performance.now();
    isTyping = false;
  }, true);

  // A page may complete its address in several steps. Back should undo the user's step, not one of those.
  let hasActed = false;
  for (const kind of ["click", "keydown", "change", "drop"]) {
    document.addEventListener(kind, () => { hasActed = true; }, true);
  }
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

  document.addEventListener("click", (event) => {
    const button = event.target.closest?.(BUTTONS);
    if (!button || isReplaying) return;
    // The second half of a double click would land on whatever has moved under the pointer.
    if (event.detail > 1) return event.stopPropagation();
    const holder = button.closest('[class*="st-key-download-"]');
    if (holder && isBusy()) {
      event.stopPropagation();
      clickWhenSettled([...holder.classList].find((name) => name.startsWith("st-key-")));
    }
  }, true);
}

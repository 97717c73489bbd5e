// Draws a deck, and turns keys and clicks into its verdicts. It follows deck.js in one module.
const VERDICTS = { p: "positive", n: "negative", u: "unsure" };
const GRID_SIZE = 15;
const HEARTBEAT_MS = 20_000;
const AWAY_MS = 10 * 60_000;
// Nobody has looked at a grid, or at a row that came unasked, in less than this.
const GRID_GLANCE_MS = 1200;
const SWAP_GLANCE_MS = 600;

// The page's figures follow in a lull between two keys, and now and then without one.
const LULL_MS = 1200;
const FIGURES_MS = 6000;

const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function mount({ data, parentElement, setTriggerValue }) {
  const part = (name) => parentElement.querySelector(`#${name}`);
  const deck = Deck.of(data.source);
  const isGrid = data.is_grid;
  let [drawn, actedAt, isAway, isDone] = [null, performance.now(), false, data.is_done];

  const canJudge = () =>
    deck.shown.length > 0 && !isAway &&
    performance.now() - (deck.swappedAt ?? -Infinity) > SWAP_GLANCE_MS &&
    (!isGrid || performance.now() - deck.shownAt > GRID_GLANCE_MS);

  function judge(verdict, reason) {
    if (isGrid || !canJudge()) return;
    const [row] = deck.shown;
    if (reason) {
      const detail = data.reasons.reduce((note, each) => (`${note}: `.startsWith(`${each}: `) ? note.slice(each.length + 2) : note), deck.noteOf(row).trim());
      deck.notes.set(row, detail ? `${reason}: ${detail}` : reason);
    }
    deck.judge(() => verdict, `${deck.cards.get(row).name}: ${verdict}.`);
  }

  function saveGrid() {
    if (!isGrid || !canJudge()) return;
    const found = deck.shown.filter((row) => deck.marks.get(row) === "positive").length;
    const summary = `${found} of the last ${deck.shown.length} were positive.`;
    deck.judge((row) => deck.marks.get(row) ?? "negative", summary);
  }

  function mark(rows, verdict) {
    for (const row of rows) verdict ? deck.marks.set(row, verdict) : deck.marks.delete(row);
    draw();
  }

  const markAll = () =>
    isGrid && mark(deck.shown, deck.shown.every((row) => deck.marks.get(row) === "positive") ? null : "positive");

  const actions = {
    ...Object.fromEntries(Object.entries(VERDICTS).map(([key, verdict]) => [key, () => judge(verdict)])),
    ...Object.fromEntries(data.reasons.map((reason, at) => [at + 1, () => judge("negative", reason)])),
    z: () => deck.undo(),
    s: saveGrid,
    a: markAll,
    "/": () => part("note").focus(),
  };

  function act(action) {
    actedAt = performance.now();
    if (!isAway) return action();
    [isAway, deck.isOpen, deck.swappedAt] = [false, true, performance.now()];
    deck.changed();
  }

  function tile(row) {
    const card = deck.cards.get(row);
    const next = { undefined: "positive", positive: "unsure" };
    const onclick = () => act(() => mark([row], next[deck.marks.get(row)]));
    const picture = element("img", { src: card.picture, alt: card.name });
    return element("button", { className: "tile", title: card.name, onclick }, picture, element("span"));
  }

  function emptyWords() {
    if (isAway) return "Put aside for the others while you were away. Press a key, or click here.";
    if (deck.left === null || deck.unsent.length) return deck.trouble || `Fetching the next ${data.noun}s…`;
    return deck.left ? `The last ${counted(deck.left, data.noun)}: with other reviewers, or in another tab.` : data.done_words;
  }

  function drawRows(rows) {
    const content = !rows.length ? emptyWords() : isGrid ? rows.join() : rows[0] + deck.cards.get(rows[0]).html;
    if (content === drawn) return;
    const [box, wasOther] = [part("rows"), part("rows").dataset.rows !== rows.join()];
    const hadFocus = box.contains(parentElement.activeElement);
    [drawn, box.className, box.dataset.rows] = [content, isGrid && rows.length ? "grid" : "", rows.join()];
    if (!rows.length) box.replaceChildren(content);
    else if (isGrid) box.replaceChildren(...rows.map(tile));
    else box.innerHTML = deck.cards.get(rows[0]).html; // the server has escaped the user's text
    if (hadFocus) box.querySelector("button")?.focus();
    if (!wasOther) return;
    part("note").value = rows.length ? deck.noteOf(rows[0]) : "";
    // After a long text, the next one is read from its start.
    requestAnimationFrame(() => {
      if (box.getBoundingClientRect().top < part("bar").getBoundingClientRect().bottom - 1) part("deck").scrollIntoView();
    });
  }

  function draw() {
    const rows = isAway ? [] : deck.shown;
    drawRows(rows);
    if (isGrid) {
      part("rows").querySelectorAll(".tile").forEach((each, at) => {
        each.dataset.mark = each.lastChild.textContent = deck.marks.get(rows[at]) ?? "";
      });
    }
    for (const each of parentElement.querySelectorAll("[data-for]")) {
      each.hidden = (each.dataset.for === "grid") !== isGrid || (isDone && !rows.length);
    }
    for (const each of parentElement.querySelectorAll("[data-key]")) {
      each.ariaDisabled = String(!(each.dataset.key === "z" ? deck.judged : rows).length);
    }
    const [isUnsent, isOver] = [deck.trouble && deck.unsent.length, deck.left === 0 && !deck.unsent.length];
    part("last").textContent = deck.last;
    part("trouble").textContent = isUnsent
      ? `${counted(deck.unsent.length, "verdict")} not stored yet. ${deck.trouble} This browser keeps them, and tries again.`
      : "";
    part("deck").dataset.unsent = deck.unsent.length;
    part("deck").hidden = isDone && !data.done_words && !deck.judged.length && !rows.length;
    part("rows").hidden = isDone && !drawn;
    part("progress").hidden = !data.total || deck.left === null || isDone;
    const pending = deck.unsent.reduce((sum, each) => sum + (each.verdict === "cleared" ? -1 : 1), 0);
    const answered = Math.max(0, Math.min(data.total, data.total - deck.left + pending));
    Object.assign(part("progress").firstElementChild, { max: data.total || 1, value: answered });
    part("progress").lastElementChild.textContent = `${answered.toLocaleString("en")} of ${data.total.toLocaleString("en")} answered`;
    // The page around the card shows the result once all are answered, and no longer after an undo.
    if (data.total && deck.left !== null && !deck.unsent.length && !deck.isStale && isOver !== isDone) {
      isDone = isOver;
      setTriggerValue("changed", true);
      draw();
    }
  }

  function onKey(event) {
    const target = event.composedPath()[0];
    if (target === part("note") && ["Enter", "Escape"].includes(event.key) && !event.isComposing) return target.blur();
    const isTyping = target.matches?.("textarea, select, [contenteditable], input:not([type=checkbox], [type=radio], [type=range])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && target.matches(".tile")) return (step > 0 ? target.nextSibling : target.previousSibling)?.focus();
    const action = actions[event.key.toLowerCase()];
    if (!action && !isAway) return;
    if (action) event.preventDefault();
    if (!event.repeat) act(action);
  }

  let [lull, refreshedAt] = [null, -Infinity];
  function refresh(...parts) {
    refreshedAt = performance.now();
    for (const name of parts) document.querySelector(`.st-key-refresh-${name} button`)?.click();
  }

  function onStored() {
    if (performance.now() - refreshedAt > FIGURES_MS) refresh("figures");
    clearTimeout(lull);
    lull = setTimeout(() => (performance.now() - actedAt < LULL_MS ? onStored() : refresh("figures", "chart")), LULL_MS);
  }

  function beat() {
    if (!isAway && performance.now() - actedAt > AWAY_MS && !deck.unsent.length && deck.shown.length) {
      isAway = true;
      deck.giveBack();
      draw();
    }
    deck.sync();
    sendLeftovers();
  }

  part("reasons").replaceChildren(...data.reasons.map((reason, at) => {
    const button = element("button", {}, reason, element("kbd", {}, String(at + 1)));
    button.dataset.key = at + 1;
    return button;
  }));
  const listening = new AbortController();
  const on = (target, kind, listener) => target.addEventListener(kind, listener, { signal: listening.signal });
  on(document, "keydown", onKey);
  on(part("note"), "input", () => act(() => deck.notes.set(deck.shown[0], part("note").value)));
  on(part("deck"), "click", (event) => {
    const key = event.target.closest("[data-key]")?.dataset.key;
    // The second half of a double click would judge a row that nobody has seen.
    if (event.detail < 2) act(actions[key] ?? (() => {}));
  });
  on(window, "pagehide", () => deck.giveBack());
  on(window, "pageshow", () => { deck.isOpen = !isAway; deck.sync(); });
  on(window, "focus", () => deck.sync());
  const heartbeat = setInterval(() => {
    beat();
    if (performance.now() - actedAt > HEARTBEAT_MS) refresh("chart");
  }, HEARTBEAT_MS);

  Object.assign(deck, { isOpen: true, onChange: draw, onStored });
  deck.resize(isGrid ? GRID_SIZE : 1);
  beat();
  draw();
  return () => {
    if (listening.signal.aborted) return;
    listening.abort();
    clearInterval(heartbeat);
    clearTimeout(lull);
    Object.assign(deck, { isOpen: false, onChange: () => {}, onStored: () => {} });
  };
}

// Streamlit calls this again whenever the data changes, and cleans up only after the last call.
export default function (component) {
  shared.unmount?.();
  return (shared.unmount = mount(component));
}

// The rows that one tab holds, and its verdicts on their way to the server. No key waits for the network.
const AHEAD = 30;
const HINTED_AHEAD = 6;
const RETRY_MS = 1000;
const SLOW_MS = 2000;
const UNSENT = "pu-studio-unsent-";

const randomId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("");

async function post(message, options = {}) {
  const response = await fetch("card", {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-PU-Studio-Card": "1" },
    body: JSON.stringify(message),
    signal: AbortSignal.timeout(120_000),
    ...options,
  }).catch(() => Promise.reject(Error("The server does not answer.")));
  if (response.ok) return response.json();
  if (response.status === 409 || response.status === 400) throw Error(await response.text());
  throw Error(response.status === 401 ? "Log in again, in another tab." : "The server does not answer.");
}

// What a tab could not store before it was closed. To send something twice does no harm.
async function sendLeftovers() {
  for (const key of Object.keys(localStorage).filter((name) => name.startsWith(UNSENT))) {
    const kept = localStorage.getItem(key);
    if (key.startsWith(UNSENT + shared.tab) || !kept) continue;
    const isStored = await post({ ...JSON.parse(kept), tab: "leftovers" }).then(() => true, () => false);
    if (isStored && localStorage.getItem(key) === kept) localStorage.removeItem(key);
  }
}

class Deck {
  constructor(source) {
    Object.assign(this, {
      source, // the run, the reviewer, and where the rows come from
      key: UNSENT + shared.tab + randomId(),
      size: 1, // of a screenful
      shown: [],
      ahead: [],
      judged: [], // screenfuls, for undo
      unsent: [],
      cards: new Map(),
      notes: new Map(),
      marks: new Map(),
      left: null,
      last: "",
      trouble: "",
      shownAt: 0,
      isOpen: false,
      onChange: () => {},
      onStored: () => {},
    });
  }

  static of(source) {
    const name = JSON.stringify(source);
    return (shared.decks[name] ??= new Deck(source));
  }

  get held() {
    return [...this.shown, ...this.ahead];
  }

  noteOf(row) {
    return this.notes.get(row) ?? this.cards.get(row).note;
  }

  resize(size) {
    if (size === this.size) return;
    [this.size, this.ahead, this.shown] = [size, this.held, []];
    this.advance();
  }

  // A screenful is never added to, since nobody may have seen the addition.
  advance(isAll = false) {
    if (this.shown.length || !(this.ahead.length >= this.size || (isAll && this.ahead.length))) return;
    this.shown = this.ahead.splice(0, this.size);
    this.shownAt = performance.now();
  }

  judge(verdictOf, summary) {
    for (const row of this.shown) this.say(row, verdictOf(row));
    this.judged.push(this.shown);
    [this.shown, this.last] = [[], summary];
    this.advance();
    this.changed();
  }

  undo() {
    const rows = this.judged.pop();
    if (!rows) return;
    for (const row of rows) this.say(row, "cleared");
    this.ahead = [...rows.slice(this.size), ...this.held.filter((row) => !rows.includes(row))];
    [this.shown, this.last, this.shownAt] = [rows.slice(0, this.size), "Taken back.", performance.now()];
    this.changed();
  }

  say(row, verdict) {
    this.unsent.push({ event: randomId(), row, verdict, note: this.noteOf(row).trim() });
  }

  changed() {
    this.keepUnsent();
    this.onChange();
    this.sync();
    this.fetchHints();
  }

  keepUnsent() {
    if (this.unsent.length) localStorage.setItem(this.key, JSON.stringify({ ...this.source, events: this.unsent }));
    else localStorage.removeItem(this.key);
  }

  // One request at a time, so that the verdicts arrive in their order.
  async sync() {
    this.isStale = true;
    if (this.isSyncing) return;
    this.isSyncing = true;
    while (this.isStale && (this.isOpen || this.unsent.length)) {
      this.isStale = false;
      const [events, isOpen] = [[...this.unsent], this.isOpen];
      const slow = setTimeout(() => this.report("The server is slow."), SLOW_MS);
      try {
        // A closed deck leaves the tab's loan to the open one.
        const asking = isOpen ? { tab: shared.tab, held: this.held, wanted: AHEAD + this.size } : { tab: "closed" };
        const reply = await post({ ...this.source, ...asking, events });
        this.unsent.splice(0, events.length);
        this.keepUnsent();
        if (isOpen) this.take(reply);
        this.report("");
        if (events.length) this.onStored();
      } catch (error) {
        clearTimeout(slow);
        this.report(error.message);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        this.isStale = true;
      }
      clearTimeout(slow);
      this.fetchHints();
    }
    this.isSyncing = false;
  }

  report(trouble) {
    this.trouble = trouble;
    this.onChange();
  }

  // The reply knows nothing of the keys that were pressed while it was on its way.
  take(reply) {
    for (const [row, card] of Object.entries(reply.cards)) this.cards.set(Number(row), card);
    const touched = new Set(this.unsent.map((each) => each.row));
    const isMine = (row) => touched.has(row) || reply.rows.includes(row);
    const shown = this.shown.filter(isMine);
    if (shown.length < this.shown.length) {
      this.last = "What was on screen has been judged or taken elsewhere.";
      this.swappedAt = performance.now();
    }
    const next = this.ahead.filter((row, at) => touched.has(row) || (at < 2 && isMine(row)));
    const rest = reply.rows.filter((row) => !touched.has(row) && !shown.includes(row) && !next.includes(row));
    [this.shown, this.ahead, this.left] = [shown, [...next, ...rest].slice(0, AHEAD + this.size), reply.left];
    this.advance(!touched.size);
    // The pictures of a long session would fill the memory.
    this.judged = this.judged.slice(-200);
    const needed = new Set([...this.held, ...this.judged.flat()]);
    for (const row of this.cards.keys()) if (!needed.has(row)) this.cards.delete(row);
  }

  async fetchHints() {
    const lacking = (count) => this.held.slice(0, count).filter((row) => !this.cards.get(row).is_final);
    if (this.isHinting || !this.isOpen || this.trouble || this.size > 1 || !lacking(3).length) return;
    this.isHinting = true;
    const hints = lacking(HINTED_AHEAD);
    const reply = await post({ ...this.source, tab: shared.tab, hints }).catch(() => null);
    for (const [row, card] of Object.entries(reply?.cards ?? {})) {
      Object.assign(this.cards.get(Number(row)) ?? {}, { html: card.html, is_final: true });
    }
    this.isHinting = false;
    if (!reply) return;
    this.onChange();
    this.fetchHints();
  }

  // Others may then have its rows.
  giveBack() {
    this.isOpen = false;
    post({ ...this.source, tab: shared.tab }, { keepalive: true }).catch(() => {});
  }
}

// It outlives the component, which Streamlit draws anew with the page.
const shared = (window.puStudioCards ??= { tab: randomId(), decks: {} });

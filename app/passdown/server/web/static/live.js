// When the feed tells of an event, the page fetches itself and replaces its live regions.
import { showTimes } from "./times.js";

const PAUSE = 1000;
const RETRY = 5000;
const FOCUSABLE = "a[href], button, summary, input:not([type=hidden]), select";
const page = document.body.dataset;
let feed, wanted, busy, heldBack;
let said = ["", ""];

function say(state, text) {
  said = [state, text];
  for (const badge of document.querySelectorAll("[data-connection]")) {
    if (badge.textContent !== text) [badge.dataset.connection, badge.textContent] = [state, text];
  }
}

function changed(field) {
  if (field.matches("input")) return !field.readOnly && field.value !== "";
  return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
}

function inUse(region) {
  const fields = [...region.querySelectorAll("input:not([type=hidden]), select")];
  const selection = getSelection();
  return (
    fields.some((field) => field === document.activeElement || changed(field)) ||
    (!selection.isCollapsed && region.contains(selection.anchorNode)) ||
    region.matches(":active")
  );
}

function replace(region, fresh) {
  const name = (element) => [element.closest("[id]").id, element.getAttribute("href") ?? element.textContent].join();
  const focused = region.contains(document.activeElement) && name(document.activeElement);
  for (const details of region.querySelectorAll("details[open][id]")) {
    fresh.querySelector(`#${CSS.escape(details.id)}`)?.setAttribute("open", "");
  }
  region.replaceChildren(...fresh.childNodes);
  if (focused) [...region.querySelectorAll(FOCUSABLE)].find((each) => name(each) === focused)?.focus({ preventScroll: true });
}

// Says whether the page is now up to date.
async function update() {
  const answer = await fetch(page.source);
  if (answer.redirected) {
    feed.close();
    document.removeEventListener("stale", refresh);
    say("off", "Signed out");
    return true;
  }
  if (!answer.ok) return answer.status < 500 && answer.status !== 429;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    if (inUse(region)) heldBack = true;
    else replace(region, fresh.getElementById(region.id));
  }
  say(...said);
  page.seq = fresh.body.dataset.seq;
  showTimes(fresh.body.dataset.now);
  if (feed.readyState === EventSource.CLOSED && !document.hidden) listen();
  return true;
}

// However busy the feed is, a page is fetched once a second at most.
async function refresh() {
  wanted = true;
  if (busy || document.hidden) return;
  busy = true;
  while (wanted && !document.hidden) {
    wanted = false;
    const current = await update().catch(() => false);
    wanted ||= !current;
    await new Promise((resume) => setTimeout(resume, current ? PAUSE : RETRY));
  }
  busy = false;
}

function listen() {
  feed = new EventSource(`/live?after=${page.seq}`);
  feed.onopen = () => say("on", "Live");
  feed.onmessage = refresh;
  feed.onerror = () => {
    say("off", "Reconnecting");
    if (feed.readyState === EventSource.CLOSED) setTimeout(refresh, PAUSE);
  };
}

if (page.seq && document.querySelector("[data-live]")) {
  listen();
  document.addEventListener("stale", refresh);
  setInterval(() => {
    if (!heldBack || [...document.querySelectorAll("[data-live]")].some(inUse)) return;
    heldBack = false;
    refresh();
  }, PAUSE);
  // A browser opens few connections to one server, so a tab in the background gives its own up.
  const follow = () => (document.hidden ? feed.close() : refresh());
  document.addEventListener("visibilitychange", follow);
  if (document.hidden) follow();
}

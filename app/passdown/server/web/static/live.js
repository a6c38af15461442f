// When the feed tells of an event, the page fetches itself and replaces its live regions.
import { inUse, patch } from "./regions.js";
import { showTimes } from "./times.js";

const PAUSE = 1000;
const RETRY = 5000;
const page = document.body.dataset;
let feed, wanted, busy;
let heldBack = [];
let said = ["", ""];

function say(state, text) {
  said = [state, text];
  for (const badge of document.querySelectorAll("[data-connection]")) {
    if (badge.textContent !== text) [badge.dataset.connection, badge.textContent] = [state, text];
  }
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
  heldBack = [...document.querySelectorAll("[data-live]")].flatMap((region) => patch(region, fresh.getElementById(region.id)));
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

if (page.seq && document.querySelector("main [data-live]")) {
  listen();
  document.addEventListener("stale", refresh);
  setInterval(() => {
    if (heldBack.every(inUse)) return;
    heldBack = [];
    refresh();
  }, PAUSE);
  // A browser opens few connections to one server, so a tab in the background gives its own up.
  const follow = () => (document.hidden ? feed.close() : refresh());
  document.addEventListener("visibilitychange", follow);
  if (document.hidden) follow();
}

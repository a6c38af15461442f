// Times in the viewer's zone, and spans that keep counting. The server's clock is the one that counts.
const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];
const MINUTE = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
const full = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
const formats = new Map();
let serverNow, readAt;

function span(seconds) {
  const left = Math.max(0, Math.floor(seconds));
  for (const [index, [unit, size]] of UNITS.slice(0, -1).entries()) {
    if (left < size) continue;
    const [finer, finerSize] = UNITS[index + 1];
    const rest = Math.floor((left % size) / finerSize);
    return `${Math.floor(left / size)}${unit}` + (rest && left < 10 * size ? ` ${rest}${finer}` : "");
  }
  return `${left}s`;
}

function local(moment, style) {
  const year = moment.getFullYear() === new Date(serverNow).getFullYear() ? undefined : "numeric";
  const key = `${style} ${year}`;
  if (!formats.has(key)) {
    const second = style === "second" ? "2-digit" : undefined;
    formats.set(key, new Intl.DateTimeFormat(undefined, { ...MINUTE, year, second }));
  }
  return formats.get(key).format(moment);
}

function tick() {
  const now = serverNow + Date.now() - readAt;
  for (const time of document.querySelectorAll("time[data-as=ago], time[data-as=left]")) {
    const ahead = (Date.parse(time.dateTime) - now) / 1000;
    const text = time.dataset.as === "ago" ? `${span(-ahead)} ago` : `${span(ahead)} left`;
    if (time.textContent !== text) time.textContent = text;
    // An expiry may not be on record yet, so the feed alone would not tell of it.
    if (time.dataset.as === "left" && ahead < 0) document.dispatchEvent(new Event("stale"));
  }
}

export function showTimes(now) {
  [serverNow, readAt] = [Date.parse(now), Date.now()];
  for (const time of document.querySelectorAll("time:not([title])")) {
    const moment = new Date(time.dateTime);
    time.title = full.format(moment);
    if (["minute", "second"].includes(time.dataset.as)) time.textContent = local(moment, time.dataset.as);
  }
}

// A field shows local time, and is sent as UTC.
for (const input of document.querySelectorAll("input[data-instant]")) {
  const given = input.dataset.instant;
  const moment = new Date(/^[\d-]+[T ][\d:.]+$/.test(given) ? `${given}Z` : given);
  if (!isNaN(moment)) input.value = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 19);
  input.closest("label").querySelector("[data-zone]").textContent = "your time";
  const shown = input.value;
  input.form.addEventListener("formdata", ({ formData }) => {
    const typed = new Date(input.value);
    // One that was left alone keeps its fraction of a second, and its side of a change of the clocks.
    if (input.value === shown && !isNaN(moment)) formData.set(input.name, given);
    else if (!isNaN(typed)) formData.set(input.name, typed.toISOString());
  });
}

if (document.body.dataset.now) showTimes(document.body.dataset.now);
if (document.body.dataset.seq) setInterval(tick, 1000);

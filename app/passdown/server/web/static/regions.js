// Brings one live region up to date, without losing what was typed or changing what a form in use will do.
const FOCUSABLE = "a[href], button, summary, input:not([type=hidden]), select, textarea";
const FIELDS = "input:not([type=hidden], [type=radio]), select, textarea";
const CHANGED = "This has changed since you began. What you typed is kept, but sending it may be refused.";

function changed(field) {
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((each) => each.defaultSelected));
  if (field.readOnly) return false;
  return field.value !== field.defaultValue || (field.value !== "" && field.form?.matches("[data-returned]"));
}

// A region that holds a form's hidden values is in use as long as that form is.
function typedIn(region) {
  const scope = (region.querySelector("[type=hidden]") && region.closest("form")) || region;
  return [...scope.querySelectorAll(FIELDS)].some((field) => changed(field) || (scope === region && field.matches(":focus")));
}

export function inUse(region) {
  const selection = getSelection();
  return typedIn(region) || (!selection.isCollapsed && region.contains(selection.anchorNode)) || region.matches(":active");
}

// What the region's forms would do: their buttons, and what those act on.
function effect(region) {
  const controls = region.querySelectorAll("button[name], [type=hidden]:not([name=key], [name=csrf])");
  return [...controls].map(({ name, value }) => `${name}=${value}`).join();
}

function warn(region, text) {
  if (region.querySelector("[data-outdated]")) return;
  const notice = Object.assign(document.createElement("p"), { className: "notice amber", role: "alert", textContent: text });
  notice.dataset.outdated = "";
  region.append(notice);
}

function replace(region, fresh) {
  const name = (element) => [element.closest("[id]").id, element.getAttribute("href") ?? element.textContent].join();
  const focused = region !== document.activeElement && region.contains(document.activeElement) && name(document.activeElement);
  const opened = [...region.querySelectorAll("details")].map((each) => each.open && name(each.querySelector("summary")));
  for (const each of fresh.querySelectorAll("details")) each.open ||= opened.includes(name(each.querySelector("summary")));
  region.className = fresh.className;
  region.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const same = [...region.querySelectorAll(FOCUSABLE)].find((each) => name(each) === focused);
  if (!same) region.tabIndex = -1;
  (same ?? region).focus({ preventScroll: true });
}

// A row with buttons keeps its place when it is gone, so that the next one cannot slide under a finger.
function retire(row) {
  if (!row.dataset.gone && !typedIn(row)) return row.remove();
  warn(row, row.dataset.gone ?? CHANGED);
  if (row.dataset.gone) for (const button of row.querySelectorAll("button")) button.disabled = true;
}

// The children of a `data-live="each"` region are matched by id, so that typing in one holds back no other.
function patchEach(list, fresh) {
  const rows = new Map([...list.children].map((row) => [row.id, row]));
  const heldBack = [];
  let next = null;
  for (const row of [...fresh.children].reverse()) {
    const known = rows.get(row.id);
    rows.delete(row.id);
    if (known) heldBack.push(...patch(known, row));
    next = known ?? list.insertBefore(row, next);
  }
  rows.forEach(retire);
  return heldBack;
}

// Returns the regions that were in use, and so are still as they were.
export function patch(region, fresh) {
  if (!fresh || region.isEqualNode(fresh)) return [];
  if (region.dataset.live === "each") return patchEach(region, fresh);
  if (!inUse(region)) {
    replace(region, fresh);
    return [];
  }
  if (typedIn(region) && effect(region) !== effect(fresh)) warn(region, region.dataset.changed ?? CHANGED);
  return [region];
}

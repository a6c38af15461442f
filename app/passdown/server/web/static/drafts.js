// A draft is judged and previewed as it is typed, and kept in this tab until it has been accepted.
const DELAY = 350;
const SENT = "sent";
const form = document.querySelector("form[data-draft]");

// Storage may be turned off or full, and the form works without it.
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function restore(field, value) {
  if (field.type === "radio") field.checked = field.value === value || field.checked;
  else if (!field.options || [...field.options].some((option) => option.value === value)) field.value = value;
  if (field.value) field.closest("details")?.setAttribute("open", "");
}

// Each thread and each correction has a draft of its own. What it replaces is never part of a draft.
function keep() {
  const key = `${document.body.dataset.me} ${form.dataset.draft}`;
  const fields = [...form.querySelectorAll("textarea, input[name]:not([type=hidden]), select")];
  const named = () => Object.fromEntries(fields.map(({ name }) => [name, form.elements[name].value]));
  const values = stored((kept) => JSON.parse(kept.getItem(key)));
  if ((values?.body || values?.title) && !form.matches("[data-returned]")) {
    for (const field of fields.filter(({ name }) => name in values)) restore(field, values[field.name]);
  }
  form.addEventListener("input", () => stored((kept) => kept.setItem(key, JSON.stringify(named()))));
  form.addEventListener("submit", () => stored((kept) => kept.setItem(SENT, key)));
}

function judge() {
  const places = form.querySelectorAll("[data-checked]");
  let timer, asking;
  async function ask() {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    try {
      const answer = await fetch("/check", { method: "POST", body: new URLSearchParams(new FormData(form)), signal });
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (!answer.ok) throw new Error();
      for (const place of places) place.replaceChildren(...fresh.getElementById(place.dataset.checked).childNodes);
    } catch {
      if (signal.aborted) return;
      for (const place of places) place.textContent = "The draft cannot be checked just now. It is still here.";
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(ask, DELAY);
  });
  form.querySelector("[data-preview]").hidden = false;
  if (form.elements.body.value) ask();
}

// A draft that was accepted leads to a redirect, or to a page with its warnings.
const accepted = performance.getEntriesByType("navigation")[0]?.redirectCount > 0 || document.querySelector("[data-accepted]");
stored((kept) => {
  if (accepted) kept.removeItem(kept.getItem(SENT));
  kept.removeItem(SENT);
});
document.querySelector("form[action='/signout']")?.addEventListener("submit", () => stored((kept) => kept.clear()));

if (form) {
  keep();
  judge();
}

// A draft is judged as it is typed, and kept in this tab until it has been accepted.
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

function keep() {
  const key = `${document.body.dataset.me} ${location.pathname}`;
  const fields = [...form.querySelectorAll("textarea, input:not([type=hidden]), select")];
  const named = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const save = () => stored((kept) => kept.setItem(key, JSON.stringify(named())));
  if (!form.elements.body.value) {
    const values = stored((kept) => JSON.parse(kept.getItem(key))) ?? {};
    for (const field of fields) {
      const value = values[field.name] ?? "";
      if (!field.options) field.value ||= value;
      else if (values.body && [...field.options].some((option) => option.value === value)) field.value = value;
    }
    for (const field of fields.filter((each) => each.value)) field.closest("details")?.setAttribute("open", "");
  }
  form.addEventListener("input", save);
  form.addEventListener("submit", () => stored((kept) => kept.setItem(SENT, key)));
}

function judge() {
  const findings = form.querySelector("[data-findings]");
  let timer, asking;
  async function ask() {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    try {
      const answer = await fetch("/check", { method: "POST", body: new URLSearchParams(new FormData(form)), signal });
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (!answer.ok) throw new Error();
      findings.replaceChildren(...fresh.body.childNodes);
    } catch {
      if (!signal.aborted) findings.textContent = "The draft cannot be checked just now. It is still here.";
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(ask, DELAY);
  });
  if (form.elements.body.value) ask();
}

// Only a draft that was accepted leads to a redirect.
const accepted = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
stored((kept) => {
  if (accepted) kept.removeItem(kept.getItem(SENT));
  kept.removeItem(SENT);
});
document.querySelector("form[action='/signout']")?.addEventListener("submit", () => stored((kept) => kept.clear()));

if (form) {
  keep();
  judge();
}

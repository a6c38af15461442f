// Small comforts: a key for the search, a key to send a draft, and a button to copy a token.
document.addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  const modified = event.ctrlKey || event.metaKey;
  if (event.key === "/" && search && !modified && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
  if (event.key === "Enter" && modified && event.target.matches("form:not(:has([data-choice])) textarea")) {
    const { form } = event.target;
    form.requestSubmit(form.querySelector("button[name]"));
  }
});

// The confirmation stands under a text, which may be long.
document.addEventListener("click", ({ target }) => {
  if (target.matches(".withdraw > summary")) setTimeout(() => target.nextElementSibling.scrollIntoView({ block: "nearest" }));
});

for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
  });
}

// A second click would find the link spent, and its answer would replace that of the first.
const signIn = document.querySelector("form:has([name=code])");
signIn?.addEventListener("submit", () => (signIn.querySelector("button").disabled = true));

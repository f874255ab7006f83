// Confirmations, busy forms and keyboard shortcuts.

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
});

// A plan reads AWS and can take a moment.
document.addEventListener("submit", ({ target: form }) => {
  if (form.method === "post") form.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  document.querySelectorAll("form[aria-busy]").forEach((form) => form.removeAttribute("aria-busy"));
});

function moveFocus(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

const shortcuts = new Map([
  ["/", () => document.querySelector("input[type=search]")?.focus()],
  ["j", () => moveFocus(1)],
  ["k", () => moveFocus(-1)],
  ["g o", () => location.assign("/")],
  ["g r", () => location.assign("/runs")],
  ["g a", () => location.assign("/audit")],
]);

let lastKey = "";
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, dialog")) {
    if (event.key === "Escape" && event.target.matches("input[type=search]")) event.target.blur();
    return;
  }
  const action = shortcuts.get(`${lastKey} ${event.key}`) ?? shortcuts.get(event.key);
  lastKey = event.key;
  if (action) {
    event.preventDefault();
    action();
  }
});

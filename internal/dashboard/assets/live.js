// Keeps a page current. The server draws everything: this fetches the page
// again and patches what differs, so focus, scroll and typing are kept.

const pollMs = 5000;
const restMs = 300;

const main = document.querySelector("main");
const staleBanner = document.querySelector("#stale");

function patch(node, fresh) {
  if (node.nodeName !== fresh.nodeName) {
    node.replaceWith(fresh);
  } else if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
  } else {
    patchAttributes(node, fresh);
    const children = [...node.childNodes];
    const freshChildren = [...fresh.childNodes];
    freshChildren.forEach((child, i) => (i < children.length ? patch(children[i], child) : node.append(child)));
    children.slice(freshChildren.length).forEach((child) => child.remove());
  }
}

function patchAttributes(element, fresh) {
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // What is folded or unfolded is the reader's choice.
    if (name === "open" || value === element.getAttribute(name)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

// A question must not change while it is being answered, nor text while it is being copied.
function isInUse() {
  const selecting = !getSelection().isCollapsed && !document.activeElement.matches("input");
  return selecting || main.querySelector("dialog[open], form[aria-busy]") !== null;
}

async function load() {
  const address = location.href;
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(20000) });
    // The session has ended, or what the page shows has gone: let the server say so.
    if (response.redirected || [403, 404].includes(response.status)) return location.reload();
    staleBanner.hidden = response.ok;
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (address !== location.href || isInUse()) return;
    document.title = page.title;
    patch(main, page.querySelector("main"));
    listen();
  } catch {
    staleBanner.hidden = false;
  }
}

// However often it is called, one fetch runs at a time, and one follows the last call.
let wanted = false;
let loading = false;
async function refresh() {
  wanted = true;
  if (loading) return;
  loading = true;
  while (wanted) {
    wanted = false;
    await load();
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
  loading = false;
}

// A hidden tab gives up its stream, since a browser allows few connections to one host.
let stream = null;
function listen() {
  if (document.hidden || !main.dataset.stream) {
    stream?.close();
    stream = null;
  } else if (!stream) {
    stream = new EventSource(main.dataset.stream);
    stream.addEventListener("message", refresh);
    stream.addEventListener("end", (event) => {
      event.target.close();
      refresh();
    });
  }
}

function poll() {
  if ("live" in main.dataset && !document.hidden) refresh();
}

// Searching filters as one types, and leaves an address that can be shared.
function search(event) {
  const form = event.target.closest("form[data-instant]");
  if (!form) return;
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh();
}

listen();
setInterval(poll, pollMs);
document.addEventListener("visibilitychange", () => {
  listen();
  poll();
});
document.addEventListener("input", search);
document.addEventListener("submit", search);

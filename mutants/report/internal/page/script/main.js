// This file shows the view that the URL names, and handles the keyboard.

function currentRoute() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {URLSearchParams} route */
function routedMutant(route) {
  const file = route.get("file");
  return report.mutants.find((m) => m.id === route.get("mutant") && (!file || fileOf(m).path === file));
}

/** @param {string} what */
function notFound(what) {
  return el("div", "", title("Not in this report"),
    el("p", "text", `This report has no ${what}. The link may be from another run.`),
    el("p", "", el("a", { href: address({ view: "overview" }) }, "Go to the overview")));
}

/**
 * Returns the name of the tab that a route belongs to, and the view. The overview
 * is already in the document, so it has no view.
 * @param {URLSearchParams} route
 * @returns {[string, HTMLElement?]}
 */
function resolve(route) {
  if (route.has("mutant")) {
    const m = routedMutant(route);
    return ["files", m ? sourceView(fileOf(m), m.line, m) : notFound(`mutant “${route.get("mutant")}”`)];
  }
  if (route.has("file")) {
    const file = report.files.find(({ path }) => path === route.get("file"));
    if (!file) return ["files", notFound(`file “${route.get("file")}”`)];
    const line = Number(route.get("line"));
    const exists = !route.has("line") || (line >= 1 && line <= lineAt(file.source, file.source.length));
    return ["files", exists ? sourceView(file, line) : notFound(`line ${route.get("line")} in “${file.path}”`)];
  }
  if (route.has("test")) {
    const inPackage = (/** @type {Test} */ t) => t.package === (route.get("package") ?? t.package);
    const test = report.tests.find((t) => t.name === route.get("test") && inPackage(t));
    return ["tests", test ? testView(test) : notFound(`test “${route.get("test")}”`)];
  }
  switch (route.get("view") ?? (String(route) ? "" : "overview")) {
    case "overview":
      return ["overview"];
    case "files":
      return ["files", filesView()];
    case "mutants":
      return ["mutants", mutantsView(route)];
    case "tests":
      return ["tests", testsView(route)];
  }
  return ["", notFound(`page “${location.hash.slice(1)}”`)];
}

const reportTitle = document.title;

/**
 * How far each view was scrolled when the reader left it, by URL.
 * @type {Map<string, number>}
 */
const scrollPositions = new Map();

function show() {
  const container = byID("view");
  container.hidden = false; // the treemap needs its width
  const [tab, view] = resolve(currentRoute());
  const sameFile = view === container.firstChild;
  if (!sameFile) container.replaceChildren(view ?? "");
  container.hidden = !view;
  byID("overview").hidden = Boolean(view);
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.getAttribute("href") === address({ view: tab }) ? "page" : null;
  }
  const heading = (view ?? byID("overview")).querySelector("h1");
  document.title = view ? `${currentRoute().get("mutant") ?? heading?.textContent} · ${reportTitle}` : reportTitle;

  const line = view?.querySelector(".target");
  const opened = /** @type {HTMLElement | null | undefined} */ (view?.querySelector(".details"));
  (opened ?? line?.querySelector("a") ?? heading)?.focus({ preventScroll: true });
  if (!line) {
    scrollTo(0, scrollPositions.get(location.href) ?? 0);
  } else if (sameFile) {
    opened?.scrollIntoView({ block: "nearest" });
    line.scrollIntoView({ block: "nearest" });
  } else {
    line.scrollIntoView();
  }
}

/**
 * Moves to the next or the previous mutant of a file, or item of a list.
 * @param {1 | -1} direction
 */
function step(direction) {
  if (drawn?.view.isConnected) return stepInFile(direction);
  const links = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-item]")]);
  const visible = links.filter((link) => link.checkVisibility());
  const at = visible.indexOf(/** @type {HTMLElement} */ (document.activeElement));
  visible[Math.max(at + direction, 0)]?.focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
  const click = (/** @type {string} */ selector) =>
    /** @type {HTMLElement | null} */ (document.querySelector(selector))?.click();
  if (event.key === "j" || event.key === "k") {
    step(event.key === "j" ? 1 : -1);
  } else if (/^[1-4]$/.test(event.key)) {
    click(`header nav a:nth-child(${event.key})`);
  } else if (event.key === "Escape") {
    click(".details .close");
  } else if (event.key === "/") {
    event.preventDefault();
    if (!document.querySelector("input")) {
      history.pushState(null, "", address({ view: "mutants" }));
      show();
    }
    document.querySelector("input")?.focus();
  }
}

function switchTheme() {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

async function main() {
  byID("theme").onclick = switchTheme;
  highlightFindings();
  await loadReport();
  byID("score").append(scoreCard());
  byID("hotspots").append(hotspotsCard());
  history.scrollRestoration = "manual";
  addEventListener("hashchange", (event) => {
    scrollPositions.set(event.oldURL, scrollY);
    show();
  });
  addEventListener("keydown", onKey);
  show();
}

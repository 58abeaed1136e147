// This file builds elements and links. Text from the report only ever becomes a
// text node or an attribute value, so it cannot become markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * Returns a new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes A string is the value of the attribute class.
 * @param {...(Child | Child[])} children Those that are false, undefined or empty are left out.
 */
function el(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value) element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {string} id */
function byID(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Returns the URL of a view. Empty parameters are left out.
 * @param {Record<string, string>} parameters
 */
function address(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return "#" + String(new URLSearchParams(given)).replaceAll("%2F", "/");
}

/** @param {Mutant} m */
function mutantAddress(m) {
  return address({ mutant: m.id, file: m.ambiguous ? fileOf(m).path : "" });
}

/**
 * Returns a link that the keys j and k stop at.
 * @param {string} href
 * @param {...Child} children
 */
function itemLink(href, ...children) {
  return el("a", { href, "data-item": "true" }, children);
}

/** @param {Child[]} children */
function title(...children) {
  return el("h1", { tabindex: "-1" }, children);
}

/** @param {Mutant} m */
function badge(m) {
  return el("span", `badge ${m.state}`, m.label);
}

/** @param {number} n */
function figure(n) {
  return n.toLocaleString("en");
}

/**
 * @param {number} n
 * @param {string} noun
 */
function counted(n, noun) {
  return `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * Returns a bar that is divided among the states of some mutants.
 * @param {Mutant[]} mutants
 */
function stateBar(mutants) {
  const counts = countStates(mutants).reverse();
  const label = counts.map(({ state, count }) => `${stateNames[state]}: ${count}`).join(", ") || "No mutants";
  const parts = counts.map(({ state, count }) => el("span", { class: state, style: `flex-grow: ${count}` }));
  return el("div", { class: "state-bar", role: "img", "aria-label": label, title: label }, parts);
}

/**
 * Returns a list that shows its items a few hundred at a time.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} row
 */
function pagedList(items, row) {
  const pageSize = 200;
  const list = el("ul", "rows");
  const more = el("button", { type: "button", class: "more" });
  const showPage = () => {
    const rows = items.slice(list.children.length, list.children.length + pageSize).map(row);
    list.append(...rows);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${figure(items.length - list.children.length)} left)`;
    return rows;
  };
  more.onclick = () => showPage()[0].querySelector("a")?.focus();
  showPage();
  return items.length ? el("div", "", list, more) : el("p", "empty", "Nothing matches.");
}

/**
 * Returns a search field and filter buttons, with the matching items below them.
 * The URL always holds the query and the filter.
 * @template T
 * @param {object} list
 * @param {string} list.view The name of the view in the URL.
 * @param {string} list.key The name of the filter in the URL.
 * @param {{value: string, name: string, look?: string, items: T[]}[]} list.filters The first is the default.
 * @param {(item: T) => string} list.text Returns the text to search in.
 * @param {(item: T) => HTMLElement} list.row
 * @param {URLSearchParams} route
 */
function searchableList({ view, key, filters, text, row }, route) {
  const chosen = filters.find((filter) => filter.value === (route.get(key) ?? ""));
  const input = el("input", { type: "search", "aria-label": `Search ${view}`, placeholder: `Search ${view}` });
  input.value = route.get("q") ?? "";
  const chips = el("nav", { class: "chips", "aria-label": "Filters" });
  const status = el("p", { class: "muted", role: "status" });
  const results = el("div");
  const update = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (chosen?.items ?? []).filter((item) => words.every((w) => text(item).toLowerCase().includes(w)));
    const chip = (/** @type {typeof filters[0]} */ filter) => {
      const href = address({ view, [key]: filter.value, q: input.value });
      const current = filter === chosen ? "true" : "";
      return el("a", { href, class: filter.look ?? "", "aria-current": current }, filter.name, " ",
        el("b", "", figure(filter.items.length)));
    };
    chips.replaceChildren(...filters.filter((filter) => filter.items.length || filter === chosen).map(chip));
    status.textContent = words.length ? `${figure(matches.length)} found` : "";
    results.replaceChildren(pagedList(matches, row));
  };
  input.oninput = () => {
    history.replaceState(null, "", address({ view, [key]: route.get(key) ?? "", q: input.value }));
    update();
  };
  update();
  return el("div", "", el("div", "tools", chips, input), status, results);
}

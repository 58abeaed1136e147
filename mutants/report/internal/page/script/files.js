// This file draws the score, and shows in which packages and files the tests miss mutants.

function scoreCard() {
  const { caught, total, percent } = scoreOf(report.mutants);
  const legend = countStates(report.mutants).map(({ state, count }) =>
    el("li", "", el("a", { class: state, href: address({ view: "mutants", state }) },
      el("span", "", stateNames[state]), el("b", "", figure(count)))));
  return el("div", "card",
    el("h2", "", "Score"),
    el("p", "percent", percent),
    el("p", "muted", `${figure(caught)} of ${counted(total, "generated mutant")} caught`),
    el("h2", "", `All ${counted(report.mutants.length, "mutant")}`),
    stateBar(report.mutants),
    el("ul", "legend", legend));
}

/** Returns the files that have mutants, those with the most misses first. */
function scoredFiles() {
  const files = report.files.filter((file) => file.mutants.length);
  return files.map((file) => ({ file, ...scoreOf(file.mutants) })).sort((a, b) => b.missed - a.missed);
}

function hotspotsCard() {
  const rows = scoredFiles().filter(({ missed }) => missed).slice(0, 8).map(({ file, missed }) =>
    el("li", "", el("a", { href: address({ file: file.path }) }, file.path), el("b", "", figure(missed)), strip(file)));
  return rows.length ? el("div", "card", el("h2", "", "Most missed mutants"), el("ul", "hotspots", rows)) : "";
}

/**
 * Returns a picture of a file from its first line to its last. Each part of it
 * shows the most urgent state of the mutants there.
 * @param {SourceFile} file
 */
function strip(file) {
  const parts = 60;
  const lines = lineAt(file.source, file.source.length);
  /** @type {Map<number, State>} */
  const worst = new Map();
  for (const m of file.mutants) {
    const part = Math.floor(((m.line - 1) * parts) / lines);
    const known = worst.get(part);
    if (!known || states.indexOf(m.state) < states.indexOf(known)) worst.set(part, m.state);
  }
  const ticks = [...worst].map(([part, state]) => el("i", { class: state, style: `left: ${(100 * part) / parts}%` }));
  return el("div", { class: "strip", "aria-hidden": "true" }, ticks);
}

/** @typedef {{name: string, path: string, href: string} & ReturnType<typeof scoreOf>} Tile */

/**
 * Divides a rectangle among tiles, in proportion to their numbers of scored mutants.
 * @param {Tile[]} tiles They are sorted, the largest first.
 * @param {{x: number, y: number, width: number, height: number}} box It is given in percent of the treemap.
 * @param {number} aspect The width of the treemap, divided by its height.
 * @returns {HTMLElement[]}
 */
function layOut(tiles, box, aspect) {
  if (tiles.length === 1) {
    const { name, path, href, missed, total } = tiles[0];
    const label = `${figure(missed)} of ${figure(total)}`;
    const style = `left: ${box.x}%; top: ${box.y}%; width: ${box.width}%; height: ${box.height}%; ` +
      `--heat: ${Math.sqrt(missed / total)}`;
    const title = `${name === path ? name : `${name} in ${path}`}: ${label} missed`;
    // A long name is broken between its words.
    const words = name.split(/(?<=[./_])|(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, el("wbr")]);
    const text = el("span", "", el("b", "", words), label, el("span", "wide", " missed"));
    return [el("a", { href, tabindex: "-1", title, style }, text)];
  }
  const total = tiles.reduce((sum, tile) => sum + tile.total, 0);
  let count = 0;
  let share = 0;
  do share += tiles[count++].total / total;
  while (count < tiles.length - 1 && share + tiles[count].total / total / 2 < 0.5);
  const [first, second] = [{ ...box }, { ...box }];
  const wide = box.width * aspect > 1.6 * box.height; // labels fit better in wide tiles
  const side = wide ? "width" : "height";
  first[side] *= share;
  second[side] -= first[side];
  second[wide ? "x" : "y"] += first[side];
  return [...layOut(tiles.slice(0, count), first, aspect), ...layOut(tiles.slice(count), second, aspect)];
}

/** Returns a picture with a tile for each function, or for each file if there are many functions. */
function treemap() {
  const byFunction = report.files.flatMap((file) =>
    [...Map.groupBy(file.mutants, (m) => m.func)].map(([func, mutants]) => ({
      name: func || file.path,
      path: file.path,
      href: address({ file: file.path, line: String((mutants.find(isOpen) ?? mutants[0]).line) }),
      ...scoreOf(mutants),
    })));
  const byFile = scoredFiles().map(({ file: { path }, ...score }) =>
    ({ name: path, path, href: address({ file: path }), ...score }));
  const unit = byFunction.length <= 150 || byFile.length < 8 ? "function" : "file";
  const tiles = (unit === "file" ? byFile : byFunction).filter(({ total }) => total).sort((a, b) => b.total - a.total);
  if (tiles.length < 2) return undefined;
  const links = layOut(tiles, { x: 0, y: 0, width: 100, height: 100 }, byID("view").clientWidth / 340);
  // The table below leads to the same places, for readers who cannot see the picture.
  return el("figure", "", el("div", { class: "treemap", "aria-hidden": "true" }, links),
    el("figcaption", "muted", `Each tile is a ${unit}. The more mutants it has, the larger it is. `,
      "The larger the share that the tests miss, as in “6 of 47”, the redder it is."));
}

function filesView() {
  const files = scoredFiles().map(({ file }) => file);
  const directories = Map.groupBy(files, ({ path }) => path.slice(0, Math.max(path.lastIndexOf("/"), 0)));
  const row = (/** @type {Child} */ name, /** @type {Mutant[]} */ mutants, /** @type {HTMLElement} */ picture) => {
    const { total, missed, percent } = scoreOf(mutants);
    return el("tr", "", el("th", { scope: "row" }, name), el("td", "picture", picture),
      el("td", "wide", figure(total)), el("td", missed ? "missed" : "muted", figure(missed)), el("td", "", percent));
  };
  const packages = [...directories].map(([directory, files]) => {
    const mutants = files.flatMap((file) => file.mutants);
    const link = (/** @type {SourceFile} */ { path }) => itemLink(address({ file: path }), path.split("/").at(-1));
    const body = el("tbody", "",
      row(directory ? `./${directory}` : "./", mutants, stateBar(mutants)),
      files.map((file) => row(link(file), file.mutants, strip(file))));
    return { body, missed: scoreOf(mutants).missed };
  });
  const head = el("tr", "", el("th", "", "Package and file"), el("th", "picture", "From first line to last"),
    el("th", "wide", "Scored"), el("th", "", "Missed"), el("th", "", "Score"));
  const bodies = packages.sort((a, b) => b.missed - a.missed).map(({ body }) => body);
  return el("div", "", title("Files"), treemap(), el("table", "files", el("thead", "", head), bodies));
}

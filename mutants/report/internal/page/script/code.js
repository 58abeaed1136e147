// This file highlights Go source, and draws diffs.

/** @typedef {{start: number, end: number, style: string}} Span */

const goKeywords = `break case chan const continue default defer else fallthrough for func go goto if import
  interface map package range return select struct switch type var`.split(/\s+/);

/** Each named group matches one kind of token. The last alternative skips other identifiers. */
const goToken = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
    /(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|`[^`]*`)/,
    new RegExp(`(?<keyword>(?:${goKeywords.join("|")})\\b)`),
    /(?<constant>(?:true|false|nil|iota)\b|\d[\w.]*)/,
    /(?<call>[\p{L}_][\p{L}\p{N}_]*(?=\())/u,
    /[\p{L}_][\p{L}\p{N}_]*/u,
  ].map((pattern) => pattern.source).join("|"),
  "gu",
);

/**
 * Returns one class name for each UTF-16 unit of text. A later span replaces an earlier one.
 * @param {string} text
 * @param {boolean} isGo
 * @param {Span[]} spans
 */
function stylesOf(text, isGo, spans) {
  const tokens = Array(text.length).fill("");
  for (const match of isGo ? text.matchAll(goToken) : []) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, found]) => found) ?? [""];
    tokens.fill(kind, match.index, match.index + match[0].length);
  }
  const marks = Array(text.length).fill("");
  for (const span of spans) marks.fill(span.style, span.start, span.end);
  return tokens.map((token, i) => (marks[i] ? `${token} ${marks[i]}` : token));
}

/**
 * Returns the nodes of each line of some code.
 * @param {string} text
 * @param {boolean} isGo
 * @param {Span[]} spans
 */
function highlight(text, isGo, spans = []) {
  const styles = stylesOf(text, isGo, spans);
  let offset = 0;
  return text.split("\n").map((line) => {
    /** @type {(Node | string)[]} */
    const nodes = [];
    const end = offset + line.replace(/\r$/, "").length;
    for (let from = offset, to = offset; from < end; from = to) {
      while (to < end && styles[to] === styles[from]) to++;
      nodes.push(styles[from] ? el("span", styles[from], text.slice(from, to)) : text.slice(from, to));
    }
    offset += line.length + 1;
    return nodes;
  });
}

/**
 * Highlights two versions of some code, and marks the words in which they differ.
 * @param {string} before
 * @param {string} after
 * @param {boolean} isGo
 */
function highlightChange(before, after, isGo) {
  const [a, b] = [before, after].map((text) => text.match(/[\p{L}\p{N}_]+|[<>=!&|+\-:]+|[^]/gu) ?? []);
  let head = 0;
  let tail = 0;
  while (head < Math.min(a.length, b.length) && a[head] === b[head]) head++;
  while (head + tail < Math.min(a.length, b.length) && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const start = a.slice(0, head).join("").length;
  const kept = a.slice(a.length - tail).join("").length;
  const style = before && after ? "changed" : "";
  return [before, after].map((text) => highlight(text, isGo, [{ start, end: text.length - kept, style }]));
}

/**
 * Returns the number of the line that holds an offset.
 * @param {string} text
 * @param {number} offset
 */
function lineAt(text, offset) {
  return text.slice(0, offset).split("\n").length;
}

/**
 * Applies the edits of one file. Edits that share a line form one hunk.
 * @param {string} source
 * @param {Edit[]} edits
 */
function hunksOf(source, edits) {
  /** @type {{from: number, done: number, to: number, text: string}[]} */
  const hunks = [];
  for (const edit of [...edits].sort((a, b) => a.start - b.start || a.end - b.end)) {
    let hunk = hunks.at(-1);
    if (!hunk || edit.start > hunk.to) {
      const from = edit.start && source.lastIndexOf("\n", edit.start - 1) + 1;
      hunk = { from, done: from, to: 0, text: "" };
      hunks.push(hunk);
    }
    const lineEnd = source.indexOf("\n", edit.end);
    hunk.text += source.slice(hunk.done, edit.start) + edit.text;
    hunk.done = edit.end;
    hunk.to = lineEnd < 0 ? source.length : lineEnd;
  }
  return hunks.map(({ from, done, to, text }) => {
    const removed = source.slice(from, to).split("\n");
    const mutated = text + source.slice(done, to);
    const added = mutated.trim() ? mutated.split("\n") : [];
    let line = lineAt(source, from);
    while (removed.length && removed[0] === added[0]) {
      removed.shift();
      added.shift();
      line++;
    }
    while (removed.length && removed.at(-1) === added.at(-1)) {
      removed.pop();
      added.pop();
    }
    return { line, removed, added };
  });
}

/**
 * Returns the diff of some edits. It names each file if they edit more than one.
 * @param {Edit[]} edits
 */
function diffView(edits) {
  // The edit of a stale mutant changes nothing.
  edits = edits.filter(({ start, end, text }) => start < end || text);
  const files = [...new Set(edits.map((edit) => edit.file))];
  const view = el("div", "diff");
  for (const index of files) {
    const { path, source } = report.files[index];
    if (files.length > 1) view.append(el("div", "diff-file", path));
    for (const { line, removed, added } of hunksOf(source, edits.filter((edit) => edit.file === index))) {
      const [before, after] = highlightChange(removed.join("\n"), added.join("\n"), path.endsWith(".go"));
      view.append(el("div", "hunk",
        removed.map((_, i) => el("del", { "data-line": String(line + i) }, before[i])),
        added.map((_, i) => el("ins", "", after[i]))));
    }
  }
  return view;
}

/**
 * Returns the nodes of a sentence that quotes code between backticks.
 * @param {string} sentence
 */
function withCode(sentence) {
  return sentence.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? el("code", "", part) : part));
}

/** Highlights the code that the template has rendered as plain text. */
function highlightFindings() {
  for (const text of document.querySelectorAll(".finding .text")) text.replaceChildren(...withCode(text.textContent));
  for (const excerpt of document.querySelectorAll(".excerpt")) {
    const sides = ["del", "ins"].map((tag) => [...excerpt.querySelectorAll(tag)]);
    const [before, after] = sides.map((lines) => lines.map((line) => line.textContent).join("\n"));
    highlightChange(before, after, true).forEach((lines, side) => {
      sides[side].forEach((line, i) => line.replaceChildren(...lines[i]));
    });
  }
}

// Puts CodeMirror in the place of a text area, which stays in the form and is kept up to date.
import * as cm from "./vendor/codemirror.js";

/** @type {[RegExp, typeof cm.cpp][]} */
const languages = [
  [/\.py$/, cm.python],
  [/\.toml$/, cm.toml],
  [/\.sh$/, cm.shell],
  [/^$|\.(c|cc|cl|cpp|cu|cuh|cxx|h|hh|hip|hpp)$/, cm.cpp],
  [/\.(comp|vert|frag|geom|tesc|tese|glsl|hlsl|slang)$/, cm.cpp],
];

/** @param {string} colour */
const textColour = (colour) => ({ color: `var(--${colour})` });

const theme = cm.EditorView.theme({
  "&": { maxHeight: "70vh" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-1px" },
  ".cm-scroller": { font: "0.8125rem/1.55 var(--mono)", fontVariantLigatures: "none", overflow: "auto" },
  ".cm-content, .cm-gutter": { minHeight: "var(--least-height)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { ...textColour("muted"), border: "0", background: "var(--page)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.75rem", paddingRight: "0.6rem" },
  ".cm-placeholder, .tok-comment": textColour("muted"),
  ".cm-specialChar": textColour("bad"),
  ".marked": { background: "var(--warn-wash)", boxShadow: "inset 3px 0 var(--warn)" },
  ".tok-keyword, .tok-meta": textColour("violet"),
  ".tok-string, .tok-string2": textColour("good"),
  ".tok-number, .tok-atom, .tok-bool": textColour("teal"),
  ".tok-typeName, .tok-propertyName": textColour("accent"),
});

/**
 * Highlights lines, and follows them through edits.
 * @param {number[]} numbers
 */
function marks(numbers) {
  const mark = cm.Decoration.line({ class: "marked" });
  return cm.StateField.define({
    create: ({ doc }) => {
      const ranges = numbers.filter((n) => n <= doc.lines).map((n) => mark.range(doc.line(n).from));
      return cm.Decoration.set(ranges, true);
    },
    update: (marked, { changes }) => marked.map(changes),
    provide: (field) => cm.EditorView.decorations.from(field),
  });
}

/**
 * @param {HTMLTextAreaElement} area
 * @param {string} name of the file
 */
function enhance(area, name) {
  const host = document.createElement("div");
  host.className = area.value ? "code" : "code blank";
  area.after(host);
  area.hidden = true;
  // In a shadow root CodeMirror uses constructed style sheets, which the content security policy allows.
  const root = host.attachShadow({ mode: "open" });
  const marked = [...new Set(area.dataset.marked?.split(" ").map(Number).filter(Boolean))];
  const language = languages.find(([pattern]) => pattern.test(name))?.[1];
  const view = new cm.EditorView({
    root,
    parent: root,
    doc: area.value,
    extensions: [
      theme, marks(marked), cm.lineNumbers(), cm.history(), cm.bracketMatching(), cm.placeholder(area.placeholder),
      cm.highlightSpecialChars({ addSpecialChars: /[\u00a0\u202f\u2060]/ }),
      cm.syntaxHighlighting(cm.classHighlighter),
      language ? cm.StreamLanguage.define(language) : [],
      cm.keymap.of([...cm.defaultKeymap, ...cm.historyKeymap]),
      cm.EditorView.contentAttributes.of({ "aria-label": area.ariaLabel ?? "", tabindex: "0" }),
      cm.EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        area.value = state.doc.toString();
        area.dispatchEvent(new Event("input", { bubbles: true }));
      }),
    ],
  });
  const markedStart = marked[0] <= view.state.doc.lines ? view.state.doc.line(marked[0]).from : undefined;
  const cursor = area.dataset.cursor ?? markedStart;
  if (cursor !== undefined) {
    const anchor = Math.min(Number(cursor), view.state.doc.length);
    view.dispatch({ selection: { anchor } });
    view.scrollDOM.scrollTop = view.lineBlockAt(anchor).top - 60;
  }
  return view;
}

// Files past this many get their editor only as they near the viewport. editor.css has the same number.
const eagerFiles = 8;

/** @type {ReturnType<typeof enhance>[]} */
const views = [];

/** @param {Element} file */
function enhanceFile(file) {
  const [name, area] = [file.querySelector("input"), file.querySelector("textarea")];
  viewportWatcher.unobserve(file);
  if (!name || !area || area.hidden) return;
  const focused = area === document.activeElement;
  const view = enhance(area, name.value);
  views.push(view);
  if (focused || area.autofocus) view.focus();
  if (area.autofocus) {
    file.scrollIntoView();
    view.dispatch({ effects: cm.EditorView.scrollIntoView(view.state.selection.main.head, { yMargin: 80 }) });
  }
}

const viewportWatcher = new IntersectionObserver((entries) => {
  for (const entry of entries) if (entry.isIntersecting) enhanceFile(entry.target);
}, { rootMargin: "600px" });

/** @param {HTMLFormElement} form which replaces any earlier one */
export function enhanceAll(form) {
  for (const view of views.splice(0)) view.destroy();
  viewportWatcher.disconnect();
  form.querySelectorAll(".draft-file").forEach((file, i) => {
    if (i < eagerFiles || file.querySelector("textarea[autofocus]")) enhanceFile(file);
    else viewportWatcher.observe(file);
  });
}

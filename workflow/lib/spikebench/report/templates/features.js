const TOP_ROW_COUNT = 15;
const MAX_MATCH_COUNT = 100;
const ROLES = ["endogenous", "spike-in", "reference"];
const formatCount = (count) => count.toLocaleString("en", { maximumFractionDigits: count < 100 ? 1 : 0 });
const formatLog2 = (value) => value.toFixed(2);
/** Format a q-value that is stored as its log10. */
const formatQvalue = (log) => (log > -3 ? (10 ** log).toPrecision(2) : (10 ** log).toExponential(1));
const NUMERIC_COLUMNS = {
  mean_count: formatCount,
  log2fc: formatLog2,
  qvalue: formatQvalue,
  relative_log2fc: formatLog2,
  relative_qvalue: formatQvalue,
};

/** Decode a method's table, once, as an object for each feature. */
function getRows(dataset, result) {
  if (!result.rows) {
    const keys = ["index", "role", ...Object.keys(NUMERIC_COLUMNS)];
    const columns = keys.map((key) => decodeFloats(result[key]));
    result.rows = Array.from(columns[0], (index, position) => {
      const row = { target_id: dataset.ids[index], name: dataset.names?.[index] ?? "" };
      keys.forEach((key, column) => (row[key] = columns[column][position]));
      return { ...row, role: ROLES[row.role] };
    });
  }
  return result.rows;
}

/** Return the rows that match `text`, exact matches first, and a sentence for each missing name. */
function searchFeatures(dataset, result, text) {
  const queries = text.split(/[\s,;]+/).filter(Boolean);
  const rowsByIndex = (result.rowsByIndex ??= new Map(getRows(dataset, result).map((row) => [row.index, row])));
  // An ID also matches without its version, as in ENSG00000254647.7.
  const labels = (dataset.labels ??= dataset.ids.map((id, index) =>
    [id, id.replace(/\.\d+$/, ""), dataset.names?.[index] ?? ""].map((label) => label.toLowerCase()),
  ));
  const [exact, partial, messages] = [[], [], []];
  for (const query of queries) {
    const [lowered, exactCount] = [query.toLowerCase(), exact.length];
    let status = "is not a name or an ID in the input";
    labels.forEach((names, index) => {
      const row = rowsByIndex.get(index);
      if (!names.includes(lowered)) {
        if (row && names.some((name) => name.includes(lowered))) partial.push(row);
      } else if (row) exact.push(row);
      else if (index < dataset.testedCount) status = `was tested, but is only in ${result.file}`;
      else status = "was not tested, because it has too few counts to pass the filter";
    });
    if (exact.length === exactCount) messages.push(`${query} ${status}.`);
  }
  const rows = [...new Set([...exact, ...partial])];
  if (rows.length > exact.length) messages.push(`Partial matches: ${rows.length - exact.length}.`);
  if (rows.length > MAX_MATCH_COUNT) messages.push(`The first ${MAX_MATCH_COUNT} rows are shown.`);
  return [rows, messages.join(" ")];
}

/** Show the normalized counts of the feature in `row`, by group and sample. */
function showCounts(box, dataset, row) {
  const indices = (dataset.countIndices ??= decodeFloats(dataset.countRows));
  const matrix = (dataset.countMatrix ??= decodeFloats(dataset.counts));
  const position = row ? indices.indexOf(row.index) : -1;
  const title = row ? `Counts of ${row.name || row.target_id}` : "";
  const source = position < 0 ? ": see normalized_counts.tsv" : `, normalized by ${dataset.countMethod}`;
  box.querySelector("h4").textContent = title && title + source;
  box.querySelector(".counts").hidden = position < 0;
  const counts = dataset.samples.map((_, sample) => matrix[sample * indices.length + position]);
  const maximum = Math.max(...counts) || 1;
  const groups = Map.groupBy(counts.keys(), (sample) => dataset.groups[sample]);
  const rows = [...(position < 0 ? [] : groups)].map(([group, samples]) => {
    const mean = samples.reduce((sum, sample) => sum + counts[sample], 0) / samples.length;
    const list = samples.map((sample) => `${dataset.samples[sample]}:\u00a0${formatCount(counts[sample])}`);
    const element = createRow([[group], [formatCount(mean), "number"], ["", "strip"], [list.join("; "), "prose"]]);
    for (const sample of samples) {
      const style = `left: ${5 + (90 * counts[sample]) / maximum}%`;
      element.cells[2].append(createElement("span", { textContent: "●", title: dataset.samples[sample], style }));
    }
    return element;
  });
  box.querySelector(".counts tbody").replaceChildren(...rows);
}

/** Format `rows` as TSV, with an apostrophe before text that a spreadsheet would evaluate. */
function formatTsv(rows, keys) {
  const formatField = (value, key) => {
    if (key in NUMERIC_COLUMNS) return isNaN(value) ? "NA" : (key.endsWith("qvalue") ? 10 ** value : value).toPrecision(4);
    const text = value.replace(/^(?=[=@\t\r]|[+-].)/s, "'");
    return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = rows.map((row) => keys.map((key) => formatField(row[key], key)));
  return [keys, ...lines].map((fields) => `${fields.join("\t")}\n`).join("");
}

/** Connect the search, the selectors and the headings of one contrast to its table. */
function initializeFeatures(box, dataset) {
  const { results, isRelative } = dataset.contrasts[box.dataset.contrast];
  const [search, method, direction, scale] = box.querySelectorAll("input, select");
  const keys = ["target_id", ...(dataset.names ? ["name"] : []), ...Object.keys(NUMERIC_COLUMNS), "role"];
  const headings = keys.map((key) =>
    createElement("th", { textContent: key.replace("_", " "), className: key in NUMERIC_COLUMNS ? "number" : "" }),
  );
  let sortKey, sortSign;
  const compareRows = (a, b) => {
    if (!(sortKey in NUMERIC_COLUMNS)) return compareCells(a[sortKey], b[sortKey], sortSign);
    const size = (row) => Math.abs(row[`${scale.value}log2fc`]);
    return isNaN(a[sortKey]) - isNaN(b[sortKey]) || sortSign * (a[sortKey] - b[sortKey]) || size(b) - size(a);
  };
  const update = (isSorted = false) => {
    const result = results[method.selectedIndex];
    let [rows, message] = [getRows(dataset, result), ""];
    if (search.value.trim()) {
      [rows, message] = searchFeatures(dataset, result, search.value);
      rows = (isSorted ? rows.sort(compareRows) : rows).slice(0, MAX_MATCH_COUNT);
    } else {
      const isShown = (row) => row.role === ROLES[0] && !(direction.value * row[`${scale.value}log2fc`] < 0);
      rows = rows.filter(isShown).sort(compareRows).slice(0, TOP_ROW_COUNT);
    }
    const elements = rows.map((row) => {
      const formatCell = (key) =>
        key in NUMERIC_COLUMNS ? [isNaN(row[key]) ? "" : NUMERIC_COLUMNS[key](row[key]), "number"] : [row[key]];
      const element = createRow(keys.map(formatCell));
      addActivationHandler(element, () => {
        for (const other of elements) other.ariaCurrent = other === element ? "true" : null;
        showCounts(box, dataset, row);
      });
      return element;
    });
    box.querySelector("tbody").replaceChildren(...elements);
    box.querySelector("output").value = message;
    const isTruncated = result.rows.length < dataset.testedCount;
    const scope = isTruncated ? `The page has the ${formatCount(result.rows.length)} lowest q-values. ` : "";
    box.querySelector(".file").textContent = `${scope}The full table is ${result.file}.`;
    if (rows.length) elements[0].click();
    else showCounts(box, dataset);
  };
  const sortBy = (key) => {
    [sortKey, sortSign] = [key, toggleSortOrder(headings[keys.indexOf(key)])];
    update(true);
  };
  box.querySelector("tr").append(...headings);
  headings.forEach((heading, index) => addActivationHandler(heading, () => sortBy(keys[index])));
  method.append(...results.map((result) => new Option(result.method)));
  for (const control of [search, method, direction]) control.addEventListener("input", () => update());
  const resetOrder = () => {
    for (const heading of headings) heading.ariaSort = null;
    sortBy(`${scale.value}qvalue`);
  };
  scale.addEventListener("input", resetOrder);
  box.querySelector(".download").addEventListener("click", ({ target }) => {
    const result = results[method.selectedIndex];
    target.download = result.file.replaceAll("/", "_").replace(/\.tsv$/, "_summary.tsv");
    target.href = URL.createObjectURL(new Blob([formatTsv(getRows(dataset, result), keys)]));
  });
  scale.selectedIndex = Number(isRelative);
  resetOrder();
}

for (const section of document.querySelectorAll(".dataset:has(.features)")) {
  const dataset = readJson(section);
  for (const box of section.querySelectorAll(".features")) initializeFeatures(box, dataset);
}

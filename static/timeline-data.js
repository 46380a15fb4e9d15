// Reads what timeline.WriteCompact writes. Times are nanoseconds from the start of a trace's focus.

/** @typedef {{start: number, end: number, kind: string, name: string, detail: string, problem: string}} Span */
/** @typedef {Span[]} Row spans in order, none of which overlap */
/** @typedef {{start: number, end: number}} View */

/**
 * @param {string} url
 * @returns {Promise<Map<string, Row[][]>>} the lanes of each step
 */
export async function loadTraces(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`status ${response.status}`);
  /** @type {{texts: string[], traces: Record<string, number[][][]>}} */
  const { texts, traces } = await response.json();
  /** @param {number[]} numbers */
  const decode = (numbers) => {
    const row = [];
    for (let i = 0, start = 0; i < numbers.length; i += 6) {
      start += numbers[i];
      const [kind, name, detail, problem] = numbers.slice(i + 2, i + 6).map((place) => texts[place]);
      row.push({ start, end: start + numbers[i + 1], kind, name, detail, problem });
    }
    return row;
  };
  return new Map(Object.entries(traces).map(([step, lanes]) => [step, lanes.map((rows) => rows.map(decode))]));
}

/**
 * Finds the first span that ends at the time or later, or gives the row's length.
 * @param {Row} row @param {number} time
 */
export function firstEndingFrom(row, time) {
  let [low, high] = [0, row.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Finds the span at a time, or the nearest within the tolerance.
 * @param {Row} row @param {number} time @param {number} tolerance
 */
export function spanAt(row, time, tolerance) {
  const next = firstEndingFrom(row, time);
  /** @param {Span | undefined} span */
  const distance = (span) => (span ? Math.max(span.start - time, time - span.end, 0) : Infinity);
  const nearest = distance(row[next]) <= distance(row[next - 1]) ? row[next] : row[next - 1];
  return distance(nearest) <= tolerance ? nearest : undefined;
}

// Numbers and times as people read them.

/** Rounds to significant digits. An undefined statistic is a dash, and text such as "NaN" is itself. */
export function figure(value, digits = 3) {
  if (typeof value !== "number") return value == null ? "–" : String(value);
  const size = Math.abs(value);
  if (size >= 1e9 || (size < 1e-4 && size > 0)) return value.toExponential(digits - 1);
  return Number.isInteger(value) || size >= 10 ** digits ? count(value) : value.toPrecision(digits);
}

/** Rounds to about a hundredth of a scale, so that 1000.0012 with an sd of 0.01 keeps what matters. */
export function onScale(value, scale) {
  const decimals = 2 - Math.floor(Math.log10(3 * scale));
  if (typeof value !== "number") return figure(value);
  return decimals <= 8 && Math.abs(value) < 1e9 ? value.toFixed(Math.max(0, decimals)) : figure(value, 6);
}

export const count = (value) => (typeof value === "number" ? Math.round(value).toLocaleString("en") : figure(value));

export const duration = (seconds) => (seconds < 1 ? `${figure(seconds * 1000, 2)} ms` : `${figure(seconds)} s`);

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const title = (job) => job.label || `Job ${job.id.slice(-8)}`;

/** Words a problem that is not shown at its field. */
export const located = ({ detail, line, source }) => (source && !detail.includes(`line ${line}`) ? `${detail} (line ${line}: ${source.trim()})` : detail);

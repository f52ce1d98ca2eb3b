// Numbers as people read them. An unknown one is a dash, never zero.

const WHOLE = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const TENTHS = new Intl.NumberFormat("en", {maximumFractionDigits: 1});
const number = value => (Math.abs(value) < 20 ? TENTHS : WHOLE).format(value);

// Takes the largest unit of which there are at least so many.
function scaled(value, steps, least = 1) {
  const [size, name] = steps.find(([step]) => Math.abs(value) >= step * least) ?? steps.at(-1);
  return `${number(value / size)} ${name}`;
}

const SIZES = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
  [1, "B"],
];
const TIMES = [
  [86400, "days"],
  [3600, "hours"],
  [60, "min"],
  [1, "s"],
];
const FORMATS = {
  bytes: value => scaled(value, SIZES),
  bytes_per_second: value => `${scaled(value, SIZES)}/s`,
  seconds: value => scaled(value, TIMES, 2),
  ratio: value => `${number(value * 100)}%`,
  count: number,
  per_second: value => `${number(value)}/s`,
};

export const format = (value, unit) => (value === undefined || value === null ? "–" : FORMATS[unit](value));
export const words = name => name.replaceAll("_", " ");
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const duration = seconds => format(Math.max(0, Math.round(seconds)), "seconds");

function calendar(options) {
  const formatter = new Intl.DateTimeFormat([], options);
  return instant => formatter.format(new Date(instant));
}

const ZONE = new Intl.DateTimeFormat([], {timeZoneName: "short"});

export const day = calendar({weekday: "long", day: "numeric", month: "long"});
export const date = calendar({day: "numeric", month: "short"});
export const clock = calendar({hour: "2-digit", minute: "2-digit", hourCycle: "h23"});
export const exactClock = calendar({hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23"});
export const zone = instant => ZONE.formatToParts(new Date(instant)).find(part => part.type === "timeZoneName").value;
export const time = instant => `${date(instant)}, ${clock(instant)} ${zone(instant)}`;

// The end of something that began at another moment, with its date only if that differs.
export const clockAfter = (from, to) => (date(from) === date(to) ? clock(to) : `${date(to)}, ${clock(to)}`);
export const period = (from, to) =>
  time(from) === time(to) ? time(from) : `${date(from)}, ${clock(from)} to ${clockAfter(from, to)} ${zone(to)}`;

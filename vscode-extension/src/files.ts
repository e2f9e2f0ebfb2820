/** Tell whether two paths name one file. */
import type { Machine } from "./machine";

/** The system's own real path has the case and the accents that the disk has. */
export function isSameFile(one: string, other: string, machine: Machine): boolean {
  const [first, second] = [one, other].map((path) => {
    const real = machine.realPath(path);
    return machine.windows ? real.toLowerCase() : real;
  });
  return first === second;
}

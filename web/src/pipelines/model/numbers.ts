// Finds the numbers that would change on their way from the board to the file.

import { isExactNumber, parseExact } from "../../api/json";

const STRINGS_AND_NUMBERS = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

const significantDigits = (number: string): string => number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");

function isKept(number: string): boolean {
  const fitsAFloat = significantDigits(number) === significantDigits(String(Number(number)));
  if (!/^-?\d+$/.test(number) || Number.isSafeInteger(Number(number))) return fitsAFloat;
  // A browser that cannot keep the digits has rounded them already, when it read them from the server.
  if (!isExactNumber(parseExact(number))) return false;
  // The server holds whole numbers of up to 64 bits.
  return fitsAFloat || (BigInt(number) >= -(2n ** 63n) && BigInt(number) < 2n ** 64n);
}

/** The first number in this JSON that has more digits than can be kept. */
export function firstRoundedNumber(json: string): string | undefined {
  return json.match(STRINGS_AND_NUMBERS)?.find((token) => !token.startsWith('"') && !isKept(token));
}

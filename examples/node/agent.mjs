// A simulated agent that books rooms. It reads a request on each line, and writes a reply on each.
import { createInterface } from "node:readline";

const SEATS = { nook: 2, study: 6, hall: 20 };

function answer({ input, params }) {
  const needed = input.people + params.spare_seats;
  const room = Object.keys(SEATS).find((name) => SEATS[name] >= needed);
  if (!room) return { output: { room: null }, tool_calls: [] };
  return { output: { room }, tool_calls: [{ name: "book", args: { room }, result: "ok" }] };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(answer(JSON.parse(line)))); // stdout is for replies: log to stderr
}

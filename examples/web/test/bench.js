// Runs the benchmark of src/bench, and leaves the browser its event loop between rounds.
import init, { Bench } from "../pkg/tiles.js";

const SIZE = 512;
const ROUNDS = 7;

export async function run() {
  await init();
  const canvas = Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
  const gl = canvas.getContext("webgl2", { antialias: false });
  if (!gl) throw new Error("the browser has no webgl2");
  const bench = new Bench(gl, SIZE);
  // A browser that has just started is still busy with that.
  await new Promise((resolve) => setTimeout(resolve, 3000));
  bench.check(4);
  for (let round = 0; round < ROUNDS; round++) {
    await new Promise((resolve) => setTimeout(resolve));
    bench.round();
  }
  if (gl.getError()) throw new Error("there was a GL error");
  return `${bench.report()}\nok     every way drew the same picture`;
}

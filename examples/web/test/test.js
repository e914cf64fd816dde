// Checks the page's renderer by its pixels, on each kind of WebGL context.
import init, { Bench, Lister, Reader, Scener, Tiles, draw_copies, draw_instances, offered, all_verdicts } from "../pkg/tiles.js";
import { draw_particles, draw_primitives, draw_sprites, draw_static_sprites } from "../pkg/tiles.js";

const SIZE = 512;
const APIS = {
  "WebGL 2": { kind: "webgl2", hidden: [] },
  "WebGL 1": { kind: "webgl", hidden: [] },
  "WebGL 1 without vertex arrays": { kind: "webgl", hidden: ["OES_vertex_array_object"] },
  "WebGL 1 without extensions": {
    kind: "webgl",
    hidden: ["OES_vertex_array_object", "ANGLE_instanced_arrays"],
  },
};
// Calls that wait for the GPU, or would swallow the page's errors. Only read-back makes any.
const FORBIDDEN = ["finish", "fenceSync", "clientWaitSync", "getBufferSubData", "readPixels", "getError"];
// The vertex stream's strategy by renderer. Chromium and WebKit always give the first.
const DEFAULTS = {
  "WebKit WebGL": "buffer-data",
  "ANGLE (Intel, Intel(R) HD Graphics Direct3D11 vs_5_0 ps_5_0), or similar": "buffer-data",
  "llvmpipe, or similar": "sub-data",
};

let wasm;

function equal(got, wanted, what) {
  const [a, b] = [got, wanted].map((value) => JSON.stringify(value));
  if (a !== b) throw new Error(`${what}: got ${a}, wanted ${b}`);
}

// `action` must return an error of ours. A panic would be a WebAssembly.RuntimeError.
function refuses(action, words) {
  try {
    action();
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError || !words.test(error.message)) throw error;
    return;
  }
  throw new Error(`no error like ${words}`);
}

// A context whose calls are counted. The test's own go round the count, through `real`.
function open({ kind, hidden }) {
  const canvas = Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
  const gl = canvas.getContext(kind, { antialias: false });
  if (!gl) throw new Error(`the browser has no ${kind}`);
  const real = (name, ...values) => Object.getPrototypeOf(gl)[name].apply(gl, values);
  const calls = {};
  for (const name of [...FORBIDDEN, "getBufferParameter", "createBuffer", "bufferSubData"]) {
    gl[name] = (...values) => ((calls[name] = (calls[name] ?? 0) + 1), real(name, ...values));
  }
  gl.getSupportedExtensions = () => real("getSupportedExtensions").filter((e) => !hidden.includes(e));
  gl.getExtension = (name) => (hidden.includes(name) ? null : real("getExtension", name));
  const read = () => {
    const pixels = new Uint8Array(4 * SIZE * SIZE);
    real("readPixels", 0, 0, SIZE, SIZE, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    return (x, y) => [...pixels.subarray(4 * (y * SIZE + x), 4 * (y * SIZE + x) + 3)];
  };
  return { canvas, gl, real, calls, read, loss: gl.getExtension("WEBGL_lose_context") };
}

function drawAndCheck(page, tiles, frame, side, run = side) {
  tiles.draw(frame, side, run);
  const pixel = page.read();
  const shade = (speed, tiles) => Math.abs(((speed * frame + Math.floor((tiles * 200) / side)) % 510) - 255);
  const middle = (at) => Math.floor(((at + 0.5) * SIZE) / side);
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++) {
      const gap = (3 * x + 5 * y + Math.floor(frame / 30)) % 23 === 0;
      const wanted = gap ? [0, 0, 0] : [shade(2, x), shade(1, y), shade(3, side + x - y)];
      equal(pixel(middle(x), middle(y)), wanted, `tile ${x}, ${y} of ${side} in frame ${frame}`);
    }
  }
}

const streamTests = {
  "streams grow and draw every tile"(page, strategy) {
    const tiles = new Tiles(page.gl, strategy);
    equal(tiles.strategy(), strategy, "the strategy");
    const before = [...tiles.capacities()];
    [1, 3, 7, 7, 24, 61, 5, 61, 61, 61, 61].forEach((side, i) => drawAndCheck(page, tiles, 17 * i, side));
    const grown = [...tiles.capacities()].map((bytes, i) => bytes > before[i]);
    equal(grown, page.gl instanceof WebGLRenderingContext ? [true, true] : [true, true, true, true], "growth");
  },

  "steady frames allocate and ask for no buffer"(page, strategy) {
    const tiles = new Tiles(page.gl, strategy);
    for (let frame = 0; frame < 8; frame++) tiles.draw(frame, 16, 4);
    const counts = () => [page.calls.createBuffer, page.calls.getBufferParameter];
    const before = counts();
    for (let frame = 8; frame < 30; frame++) drawAndCheck(page, tiles, frame, 16, 4);
    equal(counts(), before, "buffers made and queried");
    equal("bufferSubData" in page.calls, strategy === "sub-data", "whether buffers are updated");
  },

  "an upload survives the module's memory growing under it"(page, strategy) {
    const tiles = new Tiles(page.gl, strategy);
    for (const name of ["bufferData", "bufferSubData", "texSubImage2D"]) {
      let views = 0;
      page.gl[name] = (...values) => {
        const grow = values.some(ArrayBuffer.isView) && views++ % 7 === 0;
        if (grow) wasm.memory.grow(1);
        page.real(name, ...values);
        // WebGL reports an empty view as too short for a texture, and says nothing for a buffer.
        if (grow && name === "texSubImage2D") page.real("getError");
      };
    }
    for (let frame = 0; frame < 8; frame++) drawAndCheck(page, tiles, 9 * frame, 8);
  },

  async "a lost context is abandoned and a restored one draws again"(page, strategy) {
    const next = (name) => new Promise((resolve) => page.canvas.addEventListener(name, resolve));
    page.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    const tiles = new Tiles(page.gl, strategy);
    for (let frame = 0; frame < 8; frame++) drawAndCheck(page, tiles, frame, 9);

    page.loss.loseContext();
    // Until the event arrives, a page carries on drawing.
    tiles.draw(8, 9, 9);
    refuses(() => tiles.draw(9, 60, 60), /context is lost/);
    equal(page.real("getError"), page.gl.CONTEXT_LOST_WEBGL, "the page's notice of the loss");
    await next("webglcontextlost");
    tiles.abandon();
    refuses(() => tiles.draw(10, 9, 9), /after destroy or abandon/);
    tiles.free();

    await new Promise((resolve) => setTimeout(resolve));
    page.loss.restoreContext();
    await next("webglcontextrestored");
    drawAndCheck(page, new Tiles(page.gl, strategy), 11, 30);
  },
};

const contextTests = {
  "the default strategy goes by the renderer"(page) {
    for (const [renderer, wanted] of Object.entries(DEFAULTS)) {
      page.gl.getParameter = (name) => (name === page.gl.RENDERER ? renderer : page.real("getParameter", name));
      const tiles = new Tiles(page.gl);
      equal(tiles.strategy(), wanted, `the strategy on ${renderer}`);
      drawAndCheck(page, tiles, 3, 9);
    }
  },

  "thousands of pushes under buffer-data"(page) {
    const tiles = new Tiles(page.gl, "buffer-data");
    for (const frame of [0, 40]) drawAndCheck(page, tiles, frame, 67, 1);
    equal(page.calls.bufferSubData ?? 0, 0, "updates");
    equal(page.calls.getBufferParameter < 50, true, `whether ${page.calls.getBufferParameter} queries are few`);
  },

  "unpack settings have no effect and are kept"(page) {
    const { gl } = page;
    const tiles = new Tiles(gl);
    const odd = [[gl.UNPACK_ALIGNMENT, 8], [gl.UNPACK_FLIP_Y_WEBGL, true], [gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true]];
    if (gl.UNPACK_SKIP_ROWS) odd.push([gl.UNPACK_SKIP_ROWS, 3], [gl.UNPACK_ROW_LENGTH, 50]);
    for (const [name, value] of odd) gl.pixelStorei(name, value);
    drawAndCheck(page, tiles, 5, 13);
    equal(odd.map(([name]) => [name, gl.getParameter(name)]), odd, "the settings");
  },

  "what WebGL lacks is refused, and no full ring waits"(page, { kind }) {
    const targets = ["vertex", "index", ...(kind === "webgl2" ? ["uniform", "pixel-unpack"] : [])];
    equal(offered(page.gl), targets.flatMap((t) => [`${t}/sub-data`, `${t}/buffer-data`]), "the offer");
  },

  "instances and packed pixels"(page, { hidden }) {
    if (hidden.includes("ANGLE_instanced_arrays")) return refuses(() => draw_instances(page.gl), /unsupported/);
    draw_instances(page.gl);
    equal(page.read()(9, 9), [30, 0, 255], "the last instance");
    // A divisor left behind would give each row of tiles one red.
    drawAndCheck(page, new Tiles(page.gl), 0, 8);
  },

  "copies outlive their streams"(page, { kind }) {
    if (kind === "webgl") return refuses(() => draw_copies(page.gl), /unsupported: a copy between buffers/);
    draw_copies(page.gl);
    equal(page.read()(9, 9), [255, 0, 0], "the copied triangle");
  },
};

// The canvas is 8 by 8 cells. Those in `lit` have their colour up to each corner, and the rest are black.
function checkCells(page, lit) {
  const [pixel, side] = [page.read(), SIZE / 8];
  for (let y = 0; y < 8; y++) {
    for (let x = 0; x < 8; x++) {
      for (const [dx, dy] of [[0, 0], [side - 1, 0], [0, side - 1], [side - 1, side - 1]]) {
        equal(pixel(x * side + dx, y * side + dy), lit[[x, y]] ?? [0, 0, 0], `cell ${x}, ${y}`);
      }
    }
  }
}

const SPRITES = { "1,1": [255, 0, 0], "2,1": [0, 255, 0], "4,3": [0, 50, 150], "5,6": [0, 255, 0], "6,6": [255, 0, 0] };

const layerTests = {
  "a primitive batch draws strips and indices in two states"(page) {
    equal(draw_primitives(page.gl), 2, "the draws");
    checkCells(page, { "1,1": [10, 0, 100], "3,1": [20, 0, 100], "1,4": [30, 0, 200], "6,5": [40, 0, 200] });
  },

  "a sprite batch draws two textures at once"(page) {
    equal(draw_sprites(page.gl), 1, "the draws");
    checkCells(page, SPRITES);
  },

  "a static batch has the pixels of a pass"(page) {
    equal(draw_static_sprites(page.gl), 1, "the draws");
    checkCells(page, SPRITES);
    const kept = page.read();
    page.gl.clear(page.gl.COLOR_BUFFER_BIT);
    draw_sprites(page.gl);
    const streamed = page.read();
    for (let y = 0; y < SIZE; y++) {
      for (let x = 0; x < SIZE; x++) {
        const [got, wanted] = [kept(x, y), streamed(x, y)];
        if (got.some((value, i) => value !== wanted[i])) equal(got, wanted, `pixel ${x}, ${y}`);
      }
    }
  },

  "static buffers survive the module's memory growing under them"(page) {
    for (const name of ["bufferData", "bufferSubData"]) {
      let views = 0;
      // Every first try is lost, and every second one is left alone.
      page.gl[name] = (...values) => {
        if (values.some(ArrayBuffer.isView) && views++ % 2 === 0) wasm.memory.grow(1);
        page.real(name, ...values);
      };
    }
    draw_static_sprites(page.gl);
    checkCells(page, SPRITES);
  },

  "particles choose the CPU and draw a burst"(page) {
    equal(draw_particles(page.gl), "CPU", "the mode");
    checkCells(page, { "2,4": [200, 100, 0] });
  },
};

// Every route has the pixels of painting the objects one by one, in a list that has to grow.
function drawLists(page, { hidden }) {
  const routes = hidden.includes("ANGLE_instanced_arrays") ? ["constants"] : ["instanced", "constants"];
  equal(new Lister(page.gl, "buffer-data").route(), routes[0], "the default route");
  for (const route of ["multi-draw", "base-instance", "instanced"].filter((one) => !routes.includes(one))) {
    refuses(() => new Lister(page.gl, "buffer-data", route), new RegExp(`unsupported: ${route} needs`));
  }
  for (const [route, strategy] of routes.flatMap((route) => [[route, "buffer-data"], [route, "sub-data"]])) {
    const lister = new Lister(page.gl, strategy, route);
    for (const [count, grouped] of [[40, false], [41, false], [300, false], [300, true]]) {
      // In an odd count no neighbours share a mesh, which a list may draw by constants.
      const objects = Array.from({ length: count }, (_, i) => [(count % 2 ? i : i >> 1) % 5, (7 * i) % 61, i % 256, count % 256]);
      const refusals = lister.draw(objects.toSpliced(21, 0, [5, 63, 9, 9]).flat(), grouped);
      equal(refusals.map((error) => /bytes 108..156 of a buffer of 144/.test(error)), [true], `${refusals}`);
      if (grouped) objects.sort((one, other) => one[0] - other[0]);
      const lit = objects.map(([mesh, cell, red, blue]) => [[cell % 8, cell >> 3], [red, 4 * mesh, blue]]);
      checkCells(page, Object.fromEntries(lit));
      equal(lister.draws(), route === "constants" || count % 2 ? count : grouped ? 5 : count / 2, `the draws of ${route}`);
    }
  }
}

// Pools, tables and static lists, with the browser's multi-draw and without.
function scenes(page, { kind }) {
  const { gl } = page;
  if (kind === "webgl") return refuses(() => new Scener(gl, true), /a scene needs GL 3.3 or ES 3.0/);
  for (const shares of [false, true]) {
    const [buffer, texture] = [gl.createBuffer(), gl.createTexture()];
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    const scener = new Scener(gl, shares);
    equal([gl.getParameter(gl.PIXEL_PACK_BUFFER_BINDING) === buffer, gl.getParameter(gl.TEXTURE_BINDING_2D) === texture], [true, true], "the bindings");
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
    const merges = shares && gl.getSupportedExtensions().includes("WEBGL_multi_draw");
    equal(scener.route(), merges ? "draw-id" : "instanced", "the route");
    // Only the self-test of that route reads pixels.
    if (merges) for (const name of FORBIDDEN) delete page.calls[name];
    const check = (objects, isStatic, draws) => {
      // The first frame of a larger pass runs out of room, which takes a draw more.
      scener.draw(objects.map((one) => one.with(2, 9)).flat(), isStatic);
      equal(scener.draw(objects.flat(), isStatic), draws, `the draws of ${objects.length}`);
      const lit = objects.filter((one) => one[3]).map(([mesh, cell, red, blue]) => [[cell % 8, cell >> 3], [red, 4 * mesh, blue]]);
      checkCells(page, Object.fromEntries(lit));
    };
    const objects = (count, run) => Array.from({ length: count }, (_, i) => [Math.floor(i / run) % 9, (7 * i) % 61, i % 256, 1 + (count % 255)]);
    check(objects(300, 1), false, merges ? 1 : 300);
    equal(scener.shuffle(), 2, "the pool's moves");
    check(objects(2400, 3), false, merges ? 2 : 801);
    check(objects(1500, 1), false, merges ? 2 : 1500);
    // The rows are as they were, so only the list could upload anything.
    gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, buffer);
    scener.draw(objects(1500, 1).flat(), false);
    equal(gl.getParameter(gl.PIXEL_UNPACK_BUFFER_BINDING) === buffer, true, "whether the unpack buffer stays bound");
    gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, null);
    check(objects(61, 4).map((one, i) => (i % 5 ? one : one.with(3, 0))), true, merges ? 1 : 9);
  }
}

// Read-back waits for nothing where it has fences. Its own calls are struck off the count.
async function readBack(page, { kind }) {
  const { gl, calls } = page;
  const fenced = kind === "webgl2";
  const [tiles, reader] = [new Tiles(gl), new Reader(gl, SIZE)];
  equal(reader.route(), fenced ? "sub-data" : "direct", "the route");
  const arrival = async (number) => {
    for (let tries = 0; tries < 2000; tries++) {
      const bytes = reader.poll(number);
      if (bytes) return [...bytes];
      await new Promise((resolve) => setTimeout(resolve, 4));
    }
    throw new Error(`result ${number} never came`);
  };

  const [x, y, width, height] = [250, 245, 13, 21];
  const rows = [3, 40, 77].map((frame) => {
    tiles.draw(frame, 61, 61);
    const pixel = page.read();
    const odd = [[gl.PACK_ALIGNMENT, 8, 4], ...(fenced ? [[gl.PACK_SKIP_ROWS, 3, 0], [gl.PACK_ROW_LENGTH, 50, 0]] : [])];
    for (const [name, value] of odd) gl.pixelStorei(name, value);
    reader.request(x, y, width, height, frame === 40);
    for (const [name, value, usual] of odd) {
      equal(gl.getParameter(name), value, "a pack setting");
      gl.pixelStorei(name, usual);
    }
    return Array.from({ length: height }, (_, j) => Array.from({ length: width }, (_, i) => pixel(x + i, y + j)));
  });
  if (fenced) equal([reader.poll(0), calls.getBufferSubData], [null, null], "what came within the turn");
  const colors = (bytes) => [...bytes].filter((_, i) => i % 4 < 3);
  equal(colors(reader.wait(2)), rows[2].flat(2), "the result that was waited for");
  equal(colors(await arrival(1)), rows[1].reverse().flat(2), "the result with its top row first");
  equal(colors(await arrival(0)), rows[0].flat(2), "the first result");

  refuses(() => reader.request(SIZE - 1, 0, 2, 1, false), /2x1 pixels at \(511, 0\)/);
  refuses(() => reader.request_kind(gl.DEPTH_COMPONENT, gl.UNSIGNED_SHORT), /unsupported.*0x1902/);
  refuses(() => reader.request_kind(gl.RGBA, gl.FLOAT), /unsupported.*0x1406/);
  // The canvas is smaller than it is said to be, and an earlier result lies in the memory.
  equal(reader.wait(reader.request_whole(SIZE, 1)).length, 4 * SIZE, "the bytes of a row");
  refuses(() => reader.wait(reader.request_whole(SIZE + 1, 1)), /did not read all 513x1 pixels/);
  refuses(() => reader.request_whole(20000, 20000), /did not read all 20000x20000 pixels/);
  equal([...reader.wait(reader.request_kind(gl.RGB, gl.UNSIGNED_BYTE))], page.read()(0, 0), "three channels");
  const bytes = new Uint8Array([9, 8, 7, 6, 5]);
  if (fenced) {
    equal(await arrival(reader.request_bytes(bytes, 1, 4)), [8, 7, 6], "a range of a buffer");
    refuses(() => reader.wait(reader.request_bytes(bytes, 3, 6)), /did not read bytes 3..6/);
    equal(page.real("getError"), gl.INVALID_VALUE, "the browser's own report of the range");

    gl.bindRenderbuffer(gl.RENDERBUFFER, gl.createRenderbuffer());
    gl.renderbufferStorageMultisample(gl.RENDERBUFFER, 4, gl.RGBA8, 8, 8);
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.RENDERBUFFER, gl.getParameter(gl.RENDERBUFFER_BINDING));
    refuses(() => reader.wait(reader.request_whole(8, 8)), /multisampled/);
    equal(page.real("getError"), gl.INVALID_OPERATION, "the browser's own report of the samples");
  } else {
    refuses(() => reader.request_bytes(bytes, 1, 4), /unsupported: reading a buffer/);
  }

  // A framebuffer of the page's own, which holds floats.
  if (gl.getExtension(fenced ? "EXT_color_buffer_float" : "OES_texture_float")) {
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    const floats = new Float32Array([0.25, -2, 300, 1]);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F ?? gl.RGBA, 1, 1, 0, gl.RGBA, gl.FLOAT, floats);
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, gl.getParameter(gl.TEXTURE_BINDING_2D), 0);
    equal(await arrival(reader.request_kind(gl.RGBA, gl.FLOAT)), [...new Uint8Array(floats.buffer)], "floats");
  }

  equal(page.real("getError"), 0, "the GL error");
  gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  const last = reader.request(0, 0, 1, 1, false);
  page.loss.loseContext();
  if (fenced) refuses(() => reader.wait(last), /glClientWaitSync/);
  refuses(() => reader.request(0, 0, 1, 1, false), /no colour buffer|lost/);
  equal(page.real("getError"), gl.CONTEXT_LOST_WEBGL, "the page's notice of the loss");
  reader.destroy();
  for (const name of ["readPixels", ...(fenced ? ["fenceSync", "clientWaitSync", "getBufferSubData"] : [])]) delete calls[name];
}

function driverIsTested(page, { kind, hidden }) {
  const verdicts = all_verdicts(page.gl);
  const passes = [`readback: ${kind === "webgl2" ? "sub-data" : "direct"}`, "textures: client"];
  if (!hidden.length) passes.push("offsets: first", "draws: instanced", "index: buffer-data", "particles: cpu");
  if (kind === "webgl2") passes.push("copies: gpu", "tables: runs", "uniform: buffer-data");
  if (verdicts.includes("failed")) throw new Error(verdicts);
  for (const wanted of passes.map((name) => `${name} passed`)) {
    if (!verdicts.includes(wanted)) throw new Error(`no "${wanted}" in ${verdicts}`);
  }
  for (const name of FORBIDDEN) delete page.calls[name];
}

// The page itself, as a visitor gets it.
async function visit(query, wanted) {
  const frame = Object.assign(document.createElement("iframe"), { src: `../index.html?${query}` });
  document.body.append(frame);
  const status = () => frame.contentDocument?.querySelector("output")?.value ?? "";
  const until = async (words) => {
    for (let tries = 0; !status().startsWith(words); tries++) {
      if (tries === 500) throw new Error(`the page says "${status()}", not "${words}"`);
      await new Promise((resolve) => setTimeout(resolve, 40));
    }
  };
  await until(wanted);
  frame.contentDocument.querySelector("button").click();
  await until("The context is lost");
  await until(wanted);
  frame.remove();
}

export async function run() {
  wasm = await init();
  const lines = [];
  const attempt = async (name, test) => {
    const start = performance.now();
    await test().then(
      () => lines.push(`ok     ${name} (${Math.round(performance.now() - start)} ms)`),
      (error) => lines.push(`FAILED ${name}: ${error}\n${error.stack}`),
    );
  };
  for (const [label, api] of Object.entries(APIS)) {
    const onFreshContext = (name, test, argument) =>
      attempt(`${label}: ${name}`, async () => {
        const page = open(api);
        try {
          await test(page, argument);
          equal(page.real("getError"), 0, "the GL error");
          equal(FORBIDDEN.filter((call) => call in page.calls), [], "blocking calls");
        } finally {
          page.loss.loseContext();
        }
      });
    for (const [name, test] of Object.entries(streamTests)) {
      for (const strategy of ["buffer-data", "sub-data"]) await onFreshContext(`${name} (${strategy})`, test, strategy);
    }
    for (const [name, test] of Object.entries(contextTests)) await onFreshContext(name, test, api);
    for (const [name, test] of Object.entries(layerTests)) await onFreshContext(name, test);
    await onFreshContext("draw lists paint in order on every route", drawLists, api);
    await onFreshContext("pools, tables and static lists", scenes, api);
    await onFreshContext("pixels and buffers are read back", readBack, api);
    await onFreshContext("every self-test passes", driverIsTested, api);
  }
  const { gl } = open(APIS["WebGL 2"]);
  await attempt("the benchmark's ways draw one picture", async () => new Bench(gl, SIZE).check(2));
  const usual = DEFAULTS[gl.getParameter(gl.RENDERER)] ?? "buffer-data";
  await attempt(`the page on WebGL 2 (${usual})`, () => visit("", `WebGL 2 · ${usual}`));
  await attempt("the page on WebGL 1", () => visit("webgl1&strategy=sub-data", "WebGL 1 · sub-data"));
  return lines.join("\n");
}

//! An island in the sea, as tiles from one sheet.

use fastrand::Rng;
use glam::{Vec2, vec2};
use glow_stream::glow;
use glow_stream::sprite::Sprite;

const TILE: u32 = 16;
/// Tiles each way from the middle.
const REACH: [i32; 2] = [42, 21];

/// From the lowest ground up: the height at which each begins, its colour and that of its specks.
const GROUNDS: [(f32, [u8; 3], [u8; 3]); 7] = [
    (f32::MIN, [10, 30, 62], [14, 38, 74]),
    (-1.1, [13, 44, 82], [18, 54, 94]),
    (-0.5, [20, 76, 116], [30, 92, 130]),
    (-0.17, [46, 142, 160], [110, 196, 200]),
    (0.0, [232, 208, 146], [210, 182, 122]),
    (0.17, [104, 172, 84], [132, 194, 98]),
    (0.5, [66, 136, 74], [82, 154, 80]),
];
/// The sheet has a row for each ground, with a column for each set of corners that it covers, and
/// then a row that holds a tree.
const TREE_ROW: u32 = GROUNDS.len() as u32;

/// 0 at the shore, and about 1 at the top.
fn height(at: Vec2) -> f32 {
    let hills =
        (0.021 * at.x + 1.0).sin() * (0.027 * at.y).cos() + 0.6 * (0.033 * (at.x + at.y)).sin();
    0.9 - (at / vec2(190.0, 125.0)).length() + 0.14 * hills
}

fn sheet_texel(x: u32, y: u32) -> [u8; 4] {
    let (corners, row) = (x / TILE, y / TILE);
    let at = vec2((x % TILE) as f32 + 0.5, (y % TILE) as f32 + 0.5);
    let Some(&(_, plain, speck)) = GROUNDS.get(row as usize) else {
        return match (
            at.distance(vec2(7.0, 7.0)),
            at.distance(vec2(5.5, 5.5)),
            at.distance(vec2(9.0, 9.0)),
        ) {
            (..6.0, ..2.5, _) => [92, 168, 84, 255],
            (..6.0, ..5.5, _) => [44, 118, 66, 255],
            (..6.0, _, _) => [26, 82, 56, 255],
            (_, _, ..6.5) => [0, 20, 20, 80],
            _ => [0; 4],
        };
    };
    let (Vec2 { x: u, y: v }, mut dice) =
        (at / TILE as f32, Rng::with_seed((x / 2 + 999 * y).into()));
    let weights = [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v];
    let cover: f32 = (0..4).filter(|n| corners >> n & 1 == 1).map(|n| weights[n]).sum();
    let [red, green, blue] = if cover < 0.57 || dice.u8(..14) == 0 { speck } else { plain };
    [red, green, blue, if cover > 0.47 { 255 } else { 0 }]
}

/// The map, from the bottom layer up. The island's middle is at 0.
pub fn tiles(gl: &glow::Context) -> Vec<Sprite> {
    let sheet = support::texture::paint(gl, [16 * TILE, (TREE_ROW + 1) * TILE], sheet_texel);
    let tile = |column: u32, row: u32, at: Vec2| {
        Sprite::region(sheet, [column, row, 1, 1].map(|tiles| (tiles * TILE) as f32)).at(at.into())
    };
    let (mut ground, mut trees, mut dice) = (Vec::new(), Vec::new(), Rng::with_seed(3));
    for (x, y) in (-REACH[1]..REACH[1]).flat_map(|y| (-REACH[0]..REACH[0]).map(move |x| (x, y))) {
        let corner = |n: i32| vec2((x + n % 2) as f32, (y + n / 2) as f32) * TILE as f32;
        let covered = GROUNDS
            .map(|(start, ..)| (0..4).map(|n| u32::from(height(corner(n)) > start) << n).sum());
        let lowest = covered.iter().rposition(|&corners| corners == 15).unwrap_or(0);
        let layers = (lowest..GROUNDS.len()).filter(|&row| covered[row] != 0);
        ground.extend(layers.map(|row| tile(covered[row], row as u32, corner(0))));
        if height(corner(0)) > 0.28 + 0.55 * dice.f32() {
            let jitter = vec2(dice.i8(-11..-4).into(), dice.i8(-11..-4).into());
            trees.push(tile(0, TREE_ROW, corner(0) + jitter));
        }
    }
    [ground, trees].concat()
}

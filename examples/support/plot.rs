//! Line plots as SVG files.

use plotters::prelude::*;
use std::error::Error;
use std::path::Path;

/// A named line of points, all above zero.
pub type Line = (String, Vec<(f64, f64)>);

/// Colours that stay apart under the common kinds of colour blindness.
const COLORS: [u32; 10] = [
    0x0072b2, 0x56b4e9, 0x009e73, 0xe69f00, 0xd55e00, 0xcc79a7, 0x000000, 0x999999, 0x882255,
    0x999933,
];

/// Plots `lines` with a logarithmic y axis, and a logarithmic x axis if `log_x`.
pub fn save(
    path: &Path,
    title: &str,
    [x_label, y_label]: [&str; 2],
    log_x: bool,
    lines: &[Line],
) -> Result<(), Box<dyn Error>> {
    let place = |&(x, y): &(f64, f64)| (if log_x { x.log10() } else { x }, y);
    let points = || lines.iter().flat_map(|line| &line.1).map(place);
    let span = |values: &mut dyn Iterator<Item = f64>| {
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
    };
    let (left, right) = span(&mut points().map(|point| point.0));
    let (bottom, top) = span(&mut points().map(|point| point.1));
    if left > right {
        return Err("there is nothing to plot".into());
    }

    let page = SVGBackend::new(path, (960, 440)).into_drawing_area();
    page.fill(&WHITE)?;
    let (chart, legend) = page.split_horizontally(760);
    let mut chart = ChartBuilder::on(&chart)
        .caption(title, ("sans-serif", 18))
        .margin(12)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(left..right.max(left + 1.0), (bottom / 1.3..top * 1.3).log_scale())?;
    chart
        .configure_mesh()
        .light_line_style(BLACK.mix(0.04))
        .x_labels(if log_x { (right - left) as usize + 1 } else { 10 })
        .x_label_formatter(&|&x| format!("{:.0}", if log_x { 10f64.powf(x) } else { x }))
        .y_label_formatter(&|y| format!("{}", (y * 1000.0).round() / 1000.0))
        .label_style(("sans-serif", 15))
        .x_desc(x_label)
        .y_desc(y_label)
        .draw()?;
    for (index, (name, points)) in lines.iter().enumerate() {
        let [_, red, green, blue] = COLORS[index % COLORS.len()].to_be_bytes();
        let stroke = RGBColor(red, green, blue).stroke_width(2);
        chart.draw_series(LineSeries::new(points.iter().map(place), stroke))?;
        let y = 56 + 24 * index as i32;
        legend.draw(&PathElement::new([(0, y), (24, y)], stroke))?;
        legend.draw(&Text::new(name.as_str(), (32, y - 6), ("sans-serif", 16)))?;
    }
    Ok(page.present()?)
}

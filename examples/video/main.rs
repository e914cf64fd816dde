//! Plays generated three-plane YUV frames, which the decoder writes straight into a stream.

use clap::Parser;
use glow_stream::texture::TextureStream;
use support::video::{Clip, Player};
use support::{Flags, Screen};

/// Plays generated YUV video
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    flags: Flags,
    /// The video's width in pixels; it need not be even
    #[arg(long, default_value_t = 1920, value_parser = clap::value_parser!(u16).range(1..=8192))]
    width: u16,
    /// Its height
    #[arg(long, default_value_t = 1080, value_parser = clap::value_parser!(u16).range(1..=8192))]
    height: u16,
}

fn main() -> std::process::ExitCode {
    support::main(|| {
        let Options { flags, width, height } = Options::parse();
        let screen = Screen::open("glow-stream: video", &flags)?;
        let (gl, clip) = (screen.gl(), Clip::new([width.into(), height.into()]));
        // SAFETY: the screen's context is current throughout.
        let (mut player, mut pixels) =
            unsafe { (Player::new(gl, clip.sizes)?, TextureStream::new(gl)?) };

        screen.run(|frame| {
            for plane in 0..3 {
                // SAFETY: the player's textures are this context's, and outlive the writer.
                let mut writer = unsafe { pixels.reserve(gl, player.plane(plane)) }?;
                clip.decode(plane, frame.time).for_each(|row| writer.extend_from_slice(row));
                writer.commit()?;
            }
            pixels.end_frame(gl)?;
            Ok(player.draw(gl, frame.size)?)
        })?;

        pixels.destroy(gl);
        player.destroy(gl);
        Ok(())
    })
}

//! What each route needs.

use super::{Route, self_test};
use crate::driver::{Driver, Ladder, Outcome, SelfTest};

pub(crate) struct Routes {
    has_draw_ids: bool,
}

impl Routes {
    pub(crate) const LADDER: &'static dyn Ladder<Route> = &Self { has_draw_ids: false };
    /// For a list that can use `WEBGL_multi_draw`.
    #[cfg(webgl)]
    pub(super) const WITH_DRAW_IDS: &'static dyn Ladder<Route> = &Self { has_draw_ids: true };
}

impl Ladder<Route> for Routes {
    fn name(&self) -> &'static str {
        "draws"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_DRAWS"
    }

    fn missing(&self, driver: &Driver, route: Route) -> Option<String> {
        let caps = driver.caps();
        let (is_advertised, needs) = match route {
            Route::MultiDraw => (caps.multi_draw, "multi-draw indirect (GL 4.3 or extensions)"),
            Route::BaseInstance => (caps.base_instance, "base instance (GL 4.2 or an extension)"),
            Route::DrawId => {
                let lack =
                    "draw-id needs a list of rows that was given a browser's WEBGL_multi_draw";
                return (!self.has_draw_ids).then(|| lack.to_owned());
            }
            Route::Instanced => return caps.needs(route, caps.instancing, "GL 3.3 or ES 3.0"),
            Route::Constants => return None,
        };
        caps.needs(route, is_advertised, needs).or_else(|| {
            let found = driver.entry_points(None);
            let lacks_multi = route == Route::MultiDraw && found.multi(caps).is_none();
            let lack = match found.has_loader {
                true => "that the driver advertises, but the loader did not find",
                false => "that glow lacks; give the draw list's builder a loader",
            };
            (lacks_multi || (caps.embedded && found.base_on_es.is_none()))
                .then(|| format!("{route} needs functions {lack}"))
        })
    }

    fn trial(&self, test: &mut SelfTest<'_>, route: Route) -> Outcome {
        self_test::run(test, &Self { has_draw_ids: true }, route)
    }
}

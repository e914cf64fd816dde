// An effect's settings for one step, as src/layers/particles/gpu/settings.rs packs them. Three more
// follow for each attractor.
#define SETTINGS (9 + 11 * COLLIDE)
#ifdef SMALL
vec4 settings[SETTINGS];
uint settings_start = 0u;
// Mesa warns of a global that is read above its first assignment.
void keep_setting(int index, vec4 value) {
    settings[index] = value;
}
#define SETTING(index) uintBitsToFloat(feed[settings_start + uint(index)])
#define ROW(index) settings[index]
#else
uniform vec4 settings[SETTINGS + 24 * ATTRACTED];
#define SETTING(index) settings[index + int(ZERO)]
#define ROW(index) SETTING(index)
#endif

#define GRAVITY ROW(0).xyz
#define DRAG ROW(0).w
#define STEP_FLIGHT ROW(1)
#define LIFETIME ROW(2).xy
#define SPEED ROW(2).zw
#define SHAPE_EXTENT ROW(3).xyz
#define SHAPE_KIND ROW(3).w
#define CONE_HEIGHT ROW(4).x
#define INHERITANCE ROW(4).y
#define SPREAD ROW(4).z
#define OUTWARDS (ROW(4).w != 0.0)
#define CURL_OFFSET ROW(5).xyz
#define CURL_FREQUENCY ROW(5).w
#define CURL_GAIN ROW(6).x
#define IMPACT_KILLS (ROW(6).y != 0.0)
#define ATTRACTORS int(ROW(6).z)
#define DITHER ROW(6).w
// All zeros if there is no plane.
#define PLANE ROW(7).xyz
#define PLANAR (ROW(7).w != 0.0)
#define PARENT_GRAVITY ROW(8).xyz
#define PARENT_DRAG ROW(8).w
#define THICKNESS ROW(9).x
#define RADIUS ROW(9).y
#define BOUNCE ROW(9).z
#define FRICTION ROW(9).w
#define EYE ROW(10).xyz
#define HAS_SCENE (ROW(10).w != 0.0)
#define FORWARD ROW(11).xyz
#define PERSPECTIVE ROW(11).w
#define TO_SCREEN mat4(ROW(12), ROW(13), ROW(14), ROW(15))
#define FROM_SCREEN mat4(ROW(16), ROW(17), ROW(18), ROW(19))

// An effect's settings for one step, as src/layers/particles/gpu/settings.rs packs them. Three more
// follow for each attractor.
#define SETTINGS (9 + 11 * COLLIDE)
#ifdef SMALL
vec4 settings[SETTINGS];
uint settings_start;
#define SETTING(index) uintBitsToFloat(feed[settings_start + uint(index)])
#else
uniform vec4 settings[SETTINGS + 24 * ATTRACTED];
#define SETTING(index) settings[index]
#endif

#define GRAVITY settings[0].xyz
#define DRAG settings[0].w
#define STEP_FLIGHT settings[1]
#define LIFETIME settings[2].xy
#define SPEED settings[2].zw
#define SHAPE_EXTENT settings[3].xyz
#define SHAPE_KIND settings[3].w
#define CONE_HEIGHT settings[4].x
#define INHERITANCE settings[4].y
#define SPREAD settings[4].z
#define OUTWARDS (settings[4].w != 0.0)
#define CURL_OFFSET settings[5].xyz
#define CURL_FREQUENCY settings[5].w
#define CURL_GAIN settings[6].x
#define IMPACT_KILLS (settings[6].y != 0.0)
#define ATTRACTORS int(settings[6].z)
// All zeros if there is no plane.
#define PLANE settings[7].xyz
#define PLANAR (settings[7].w != 0.0)
#define PARENT_GRAVITY settings[8].xyz
#define PARENT_DRAG settings[8].w
#define THICKNESS settings[9].x
#define RADIUS settings[9].y
#define BOUNCE settings[9].z
#define FRICTION settings[9].w
#define EYE settings[10].xyz
#define HAS_SCENE (settings[10].w != 0.0)
#define FORWARD settings[11].xyz
#define PERSPECTIVE settings[11].w
#define TO_SCREEN mat4(settings[12], settings[13], settings[14], settings[15])
#define FROM_SCREEN mat4(settings[16], settings[17], settings[18], settings[19])

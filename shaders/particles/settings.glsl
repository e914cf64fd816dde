// An effect's settings for one step, as src/particles/gpu/settings.rs packs them.
uniform vec4 settings[18];

#define GRAVITY settings[0].xyz
#define DRAG settings[0].w
#define STEP_FLIGHT settings[1]
#define LIFETIME settings[2].xy
#define SPEED settings[2].zw
#define SHAPE_EXTENT settings[3].xyz
#define SHAPE_KIND settings[3].w
#define CONE_HEIGHT settings[4].x
#define INHERITANCE settings[4].y
#define CURL_OFFSET settings[5].xyz
#define CURL_FREQUENCY settings[5].w
#define CURL_GAIN settings[6].x
#define IMPACT_KILLS (settings[6].y != 0.0)
#define THICKNESS settings[7].x
#define RADIUS settings[7].y
#define BOUNCE settings[7].z
#define FRICTION settings[7].w
#define EYE settings[8].xyz
#define HAS_SCENE (settings[8].w != 0.0)
#define FORWARD settings[9].xyz
#define PERSPECTIVE settings[9].w
#define TO_SCREEN mat4(settings[10], settings[11], settings[12], settings[13])
#define FROM_SCREEN mat4(settings[14], settings[15], settings[16], settings[17])

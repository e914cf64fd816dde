// Collision with a depth texture. Points count from the eye, which keeps them precise.

layout(binding = 0) uniform highp sampler2D scene_depth;

// A step's path is tested every so many texels, in so many places at most.
#define TEXELS_PER_PROBE 4.0
#define MOST_PROBES 16.0
// A particle that meets this many surfaces in one step stays at the last.
#define MOST_IMPACTS 4

// The texel that shows `point`, unless it is off screen or behind the camera.
bool find_texel(vec3 point, out ivec2 texel) {
    vec4 clip = TO_SCREEN * vec4(point, 1.0);
    bool seen = clip.w > 0.0 && all(greaterThanEqual(clip.xyz, vec3(0.0)))
        && all(lessThan(clip.xyz, clip.www));
    ivec2 size = textureSize(scene_depth, 0);
    texel = seen ? min(ivec2(clip.xy / clip.w * vec2(size)), size - 1) : ivec2(0);
    return seen;
}

// A texel's depth, or 0 if it is off screen or holds the depth that it was cleared to.
float depth_at(ivec2 texel) {
    ivec2 inside = clamp(texel, ivec2(0), textureSize(scene_depth, 0) - 1);
    float depth = texelFetch(scene_depth, inside, 0).r;
    return inside == texel && depth < 1.0 ? depth : 0.0;
}

vec3 point_at(ivec2 texel, float depth) {
    vec2 size = vec2(textureSize(scene_depth, 0));
    vec4 point = FROM_SCREEN * vec4((vec2(texel) + 0.5) / size, depth, 1.0);
    return point.xyz / point.w;
}

// The depth of a texel's neighbour, and how badly that carries on the texel's surface. A plane's
// depth is linear over the screen, so three texels in line are on the same side of any crease.
vec2 neighbour(ivec2 texel, ivec2 along, float depth) {
    float next = depth_at(texel + along), rise = next - depth;
    float bend = depth_at(texel + 2 * along) - next - rise;
    return vec2(next, next > 0.0 ? min(abs(bend), abs(rise)) : 2.0);
}

// How the surface runs over one texel, one way or the other. The better neighbour is taken, as the
// other may lie across an edge or a corner.
vec3 tangent(ivec2 texel, ivec2 along, float depth, vec3 surface) {
    vec2 ahead = neighbour(texel, along, depth), behind = neighbour(texel, -along, depth);
    float next = ahead.y < behind.y ? ahead.x : behind.x;
    vec3 run = point_at(texel + (ahead.y < behind.y ? along : -along), next) - surface;
    return next > 0.0 ? run : vec3(0.0);
}

struct Impact {
    vec3 point;
    vec3 normal;
    // How far along the path, from 0 to 1.
    float when;
};

// Tests the whole path against the plane of the surface that is seen at `probe`. A crossing counts
// however deep the path ends, so no particle is too fast for a thin surface. The path has just left
// a surface whose normal is `behind`, or that is zero.
bool hits(vec3 start, vec3 end, vec3 behind, vec3 probe, out Impact impact) {
    ivec2 texel;
    float depth = find_texel(probe, texel) ? depth_at(texel) : 0.0;
    if (depth <= 0.0) {
        return false;
    }
    vec3 surface = point_at(texel, depth);
    vec3 across = tangent(texel, ivec2(1, 0), depth, surface);
    vec3 up = tangent(texel, ivec2(0, 1), depth, surface);
    vec3 to_viewer = -mix(FORWARD, surface, PERSPECTIVE);
    vec3 normal = cross(across, up);
    // A surface one texel wide has no slope to measure.
    normal = normalize(dot(normal, normal) > 0.0 ? normal : to_viewer);
    normal = dot(normal, to_viewer) < 0.0 ? -normal : normal;

    float before = dot(start - surface, normal) - RADIUS;
    float after = dot(end - surface, normal) - RADIUS;
    if (!(after < 0.0 && after < before) || dot(normal, behind) > 0.999) {
        return false;
    }
    float when = max(before, 0.0) / (before - after);
    vec3 centre = mix(start, end, when);
    impact = Impact(centre - normal * min(before, 0.0), normal, when);

    // The plane has no edges, so see that the scene really is where the particle meets it.
    vec3 touch = centre - normal * clamp(before + RADIUS, 0.0, RADIUS);
    depth = find_texel(touch, texel) ? depth_at(texel) : 0.0;
    vec3 seen = point_at(texel, depth);
    float inside = dot(touch - seen, FORWARD), slack = length(across) + length(up);
    return depth > 0.0 && inside > -slack && inside < THICKNESS + slack
        && dot(seen - surface, normal) > -slack;
}

// The first of the impacts on a path.
bool find_impact(vec3 start, vec3 end, vec3 behind, out Impact impact) {
    ivec2 first, last;
    bool starts_seen = find_texel(start, first), ends_seen = find_texel(end, last);
    if (!HAS_SCENE || !(starts_seen || ends_seen)) {
        return false;
    }
    float probes = MOST_PROBES;
    if (starts_seen && ends_seen) {
        probes = clamp(ceil(length(vec2(last - first)) / TEXELS_PER_PROBE), 1.0, MOST_PROBES);
    }
    impact = Impact(end, behind, 2.0);
    for (float probe = 1.0; probe <= probes; probe++) {
        Impact found;
        if (hits(start, end, behind, mix(start, end, probe / probes), found)) {
            if (found.when < impact.when) {
                impact = found;
            }
        }
    }
    return impact.when <= 1.0;
}

// Coulomb friction: the speed lost along the surface follows the impulse across it.
vec3 slide(vec3 velocity, vec3 normal, float impulse) {
    vec3 along = velocity - normal * dot(velocity, normal);
    float speed = length(along);
    return speed > FRICTION * impulse ? along * (1.0 - FRICTION * impulse / speed) : vec3(0.0);
}

// Corrects a particle that flew freely for `seconds` since it was `old`. Says whether it lives.
bool collide(Particle old, inout Particle particle, float seconds) {
    vec3 start = old.position - EYE, end = particle.position - EYE, normal = vec3(0.0);
    vec3 leaving = old.velocity, gained = particle.velocity - old.velocity;
    float whole_gain = length(gained);
    bool hit = false;
    // Each round takes what is left of the path to its next impact.
    for (int impacts = 1; impacts <= MOST_IMPACTS; impacts++) {
        Impact impact;
        if (!find_impact(start, end, normal, impact)) {
            break;
        }
        normal = impact.normal;
        vec3 arriving = leaving + gained * impact.when;
        float closing = max(-dot(arriving, normal), 0.0), left = 1.0 - impact.when;
        // A hop that would be over within a step or two is jitter, so the particle stays down.
        if (closing * BOUNCE > (hit ? whole_gain : abs(dot(gained, normal)))) {
            leaving = slide(arriving, normal, closing * (1.0 + BOUNCE)) + normal * (closing * BOUNCE);
            gained *= left;
        } else {
            arriving = leaving + gained;
            leaving = slide(arriving, normal, max(-dot(arriving, normal), 0.0));
            gained = vec3(0.0);
        }
        hit = true;
        seconds *= impacts < MOST_IMPACTS ? left : 0.0;
        start = impact.point;
        end = start + (leaving + gained * 0.5) * seconds;
        particle.position = EYE + end;
        particle.velocity = leaving + gained;
    }
    return !(hit && IMPACT_KILLS);
}

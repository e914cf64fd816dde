// Collision with a depth texture. Points count from the eye, which keeps them precise.

layout(binding = 0) uniform highp sampler2D scene_depth;

// A step's path is tested every so many texels, in so many places at most.
#define TEXELS_PER_PROBE 4.0
#define MOST_PROBES 16.0
// A particle that meets this many surfaces in one step stays at the last.
#define MOST_IMPACTS 4

// A texel that is off screen.
#define NOWHERE ivec2(-9)

// The texel that shows `point`, unless it is off screen or behind the camera.
bool find_texel(vec3 point, out ivec2 texel) {
    vec4 clip = TO_SCREEN * vec4(point, 1.0);
    bool seen = clip.w > 0.0 && all(greaterThanEqual(clip.xyz, vec3(0.0)))
        && all(lessThan(clip.xyz, clip.www));
    ivec2 size = textureSize(scene_depth, 0);
    texel = seen ? min(ivec2(clip.xy / clip.w * vec2(size)), size - 1) : NOWHERE;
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

// Tests the whole path against the plane of the surface that is seen at `texel`. A crossing counts
// however deep the path ends, so no particle is too fast for a thin surface. The path has just left
// a surface whose normal is `behind`, or that is zero. If it crosses the plane where the scene shows
// something else, `doubt` becomes that texel.
bool hits(vec3 start, vec3 end, vec3 behind, ivec2 texel, out Impact impact, inout ivec2 doubt) {
    float depth = depth_at(texel);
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
    // Sliding along a crease, it would spend its impacts on the noise in the two normals.
    float slack = length(across) + length(up), graze = 0.01 * slack * dot(behind, behind);
    if (!(after < min(before, 0.0) - graze) || dot(normal, behind) > 0.999) {
        return false;
    }
    float when = max(before, 0.0) / (before - after);
    vec3 centre = mix(start, end, when);
    impact = Impact(centre - normal * min(before, 0.0), normal, when);

    // The plane has no edges, so see that the scene really is where the particle meets it.
    vec3 touch = centre - normal * clamp(before + RADIUS, 0.0, RADIUS);
    depth = find_texel(touch, texel) ? depth_at(texel) : 0.0;
    vec3 seen = point_at(texel, depth);
    float inside = dot(touch - seen, FORWARD);
    bool real = depth > 0.0 && inside > -slack && inside < THICKNESS + slack
        && dot(seen - surface, normal) > -slack;
    doubt = depth > 0.0 && !real ? texel : doubt;
    return real;
}

// Whether more than one plane is seen within two texels.
bool is_creased(ivec2 texel) {
    float depth = depth_at(texel);
    vec2 ahead = vec2(depth_at(texel + ivec2(2, 0)), depth_at(texel + ivec2(0, 2))) - depth;
    vec2 back = depth - vec2(depth_at(texel - ivec2(2, 0)), depth_at(texel - ivec2(0, 2)));
    return length(ahead - back) > 0.02 * length(ahead + back) + 2e-7;
}

// The first of the impacts on a path.
//
// A path into a corner may show the surface that it meets first in none of its probes. So after
// those come the texel that cast doubt on a crossing, the texel where the path now ends, and at a
// crease those round that.
bool find_impact(vec3 start, vec3 end, vec3 behind, out Impact impact) {
    ivec2 first, last, doubt = NOWHERE, focus = NOWHERE;
    bool starts_seen = find_texel(start, first), ends_seen = find_texel(end, last);
    if (!HAS_SCENE || !(starts_seen || ends_seen)) {
        return false;
    }
    float probes = MOST_PROBES;
    if (starts_seen && ends_seen) {
        probes = clamp(ceil(length(vec2(last - first)) / TEXELS_PER_PROBE), 1.0, MOST_PROBES);
    }
    impact = Impact(end, behind, 2.0);
    // The probes along the path have negative numbers.
    int count = 2;
    for (int probe = -int(probes); probe < count; probe++) {
        ivec2 texel = doubt;
        if (probe < 0) {
            find_texel(mix(end, start, float(-1 - probe) / probes), texel);
        } else if (probe == 1) {
            count = find_texel(impact.point, focus) && is_creased(focus) ? 11 : 2;
            texel = focus == last ? NOWHERE : focus;
        } else if (probe > 1) {
            texel = focus + 2 * ivec2((probe - 2) % 3 - 1, (probe - 2) / 3 - 1);
        }
        Impact found;
        if (hits(start, end, behind, texel, found, doubt)) {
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

// Corrects the `travel` and the `velocity` of a particle that flew freely for `seconds`, from `origin`
// and at first `leaving`. Says whether it hit anything.
bool collide(vec3 origin, vec3 leaving, float seconds, inout vec3 travel, inout vec3 velocity) {
    vec3 start = origin, end = origin + travel, normal = vec3(0.0), gained = velocity - leaving;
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
        travel = end - origin;
        velocity = leaving + gained;
    }
    return hit;
}

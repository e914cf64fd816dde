// Collision with a depth texture. Points count from the eye, which keeps them precise.

layout(binding = 0) uniform highp sampler2D scene_depth;

// A step's path is tested every so many texels, in so many places at most.
#define TEXELS_PER_PROBE 4.0
#define MOST_PROBES 16.0

// The texel that shows `point`, unless it is off screen or behind the camera.
bool find_texel(vec3 point, out ivec2 texel) {
    vec4 clip = TO_SCREEN * vec4(point, 1.0);
    bool seen = clip.w > 0.0 && all(greaterThanEqual(clip.xyz, vec3(0.0)))
        && all(lessThan(clip.xyz, clip.www));
    ivec2 size = textureSize(scene_depth, 0);
    texel = seen ? min(ivec2(clip.xy / clip.w * vec2(size)), size - 1) : ivec2(0);
    return seen;
}

// The point of the scene that a texel shows, unless it holds the depth that it was cleared to.
bool find_surface(ivec2 texel, out vec3 surface) {
    ivec2 size = textureSize(scene_depth, 0);
    ivec2 inside = clamp(texel, ivec2(0), size - 1);
    float depth = texelFetch(scene_depth, inside, 0).r;
    vec4 point = FROM_SCREEN * vec4((vec2(inside) + 0.5) / vec2(size), depth, 1.0);
    surface = point.xyz / point.w;
    return inside == texel && depth > 0.0 && depth < 1.0;
}

// How the surface runs over one texel. Of the two neighbours, the one nearer in depth is taken,
// as the other may lie across an edge.
vec3 tangent(ivec2 texel, ivec2 along, vec3 surface) {
    vec3 ahead, behind;
    bool has_ahead = find_surface(texel + along, ahead);
    bool has_behind = find_surface(texel - along, behind);
    ahead = has_ahead ? ahead - surface : vec3(0.0);
    behind = has_behind ? surface - behind : vec3(0.0);
    bool smoother = abs(dot(ahead, FORWARD)) < abs(dot(behind, FORWARD));
    return has_ahead && (smoother || !has_behind) ? ahead : behind;
}

struct Impact {
    vec3 point;
    vec3 normal;
    // How far along the path, from 0 to 1.
    float when;
};

// Tests the whole path against the plane of the surface that is seen at `probe`. A crossing counts
// however deep the path ends, so no particle is too fast for a thin surface.
bool hits(vec3 start, vec3 end, vec3 probe, out Impact impact) {
    ivec2 texel;
    vec3 surface;
    if (!find_texel(probe, texel) || !find_surface(texel, surface)) {
        return false;
    }
    vec3 across = tangent(texel, ivec2(1, 0), surface), up = tangent(texel, ivec2(0, 1), surface);
    vec3 to_viewer = -mix(FORWARD, surface, PERSPECTIVE);
    vec3 normal = cross(across, up);
    // A surface one texel wide has no slope to measure.
    normal = normalize(dot(normal, normal) > 0.0 ? normal : to_viewer);
    normal = dot(normal, to_viewer) < 0.0 ? -normal : normal;

    float before = dot(start - surface, normal) - RADIUS;
    float after = dot(end - surface, normal) - RADIUS;
    if (!(after < 0.0 && after < before)) {
        return false;
    }
    float when = max(before, 0.0) / (before - after);
    vec3 centre = mix(start, end, when);
    impact = Impact(centre - normal * min(before, 0.0), normal, when);

    // The plane has no edges, so see that the scene really is where the particle meets it.
    vec3 touch = centre - normal * clamp(before + RADIUS, 0.0, RADIUS);
    if (!find_texel(touch, texel) || !find_surface(texel, surface)) {
        return false;
    }
    float depth = dot(touch - surface, FORWARD);
    float slack = length(across) + length(up);
    return depth > -slack && depth < THICKNESS + slack;
}

bool find_impact(vec3 start, vec3 end, out Impact impact) {
    ivec2 first, last;
    bool starts_seen = find_texel(start, first), ends_seen = find_texel(end, last);
    if (!HAS_SCENE || !(starts_seen || ends_seen)) {
        return false;
    }
    float probes = MOST_PROBES;
    if (starts_seen && ends_seen) {
        probes = clamp(ceil(length(vec2(last - first)) / TEXELS_PER_PROBE), 1.0, MOST_PROBES);
    }
    for (float probe = 1.0; probe <= probes; probe++) {
        if (hits(start, end, mix(start, end, probe / probes), impact)) {
            return true;
        }
    }
    return false;
}

// Coulomb friction: the speed lost along the surface follows the impulse across it.
vec3 slide(vec3 velocity, vec3 normal, float impulse) {
    vec3 along = velocity - normal * dot(velocity, normal);
    float speed = length(along);
    return speed > FRICTION * impulse ? along * (1.0 - FRICTION * impulse / speed) : vec3(0.0);
}

// Corrects a particle that flew freely for `seconds` since it was `old`. Says whether it lives.
bool collide(Particle old, inout Particle particle, float seconds) {
    Impact impact;
    if (!find_impact(old.position - EYE, particle.position - EYE, impact)) {
        return true;
    }
    vec3 normal = impact.normal, gained = particle.velocity - old.velocity;
    vec3 arriving = old.velocity + gained * impact.when;
    float closing = max(-dot(arriving, normal), 0.0), left = 1.0 - impact.when;
    vec3 leaving;
    if (closing * BOUNCE > abs(dot(gained, normal))) {
        leaving = slide(arriving, normal, closing * (1.0 + BOUNCE)) + normal * (closing * BOUNCE);
        particle.velocity = leaving + gained * left;
        leaving += gained * (0.5 * left);
    } else {
        // A hop that would be over within a step or two is jitter, so the particle stays down.
        leaving = slide(particle.velocity, normal, max(-dot(particle.velocity, normal), 0.0));
        particle.velocity = leaving;
    }
    particle.position = EYE + impact.point + leaving * (left * seconds);
    return !IMPACT_KILLS;
}

// Records what the camera sees, for the lights to shade.
precision highp float;

in vec3 v_normal;
flat in vec4 v_color;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec4 normal;

void main() {
    albedo = v_color;
    normal = vec4(normalize(v_normal) * 0.5 + 0.5, 1.0);
}

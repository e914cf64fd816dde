// Skins a vertex by the transforms, the colour and the `bone_at` that the including file declares.
in vec3 position;
in vec3 normal;
in vec3 skin; // two bones, and the weight of the second
out vec3 v_normal;
flat out vec4 v_color;

void main() {
    mat3x4 bone = bone_at(int(skin.x)) * (1.0 - skin.z) + bone_at(int(skin.y)) * skin.z;
    v_normal = mat3(to_world) * (vec4(normal, 0.0) * bone);
    v_color = color;
    gl_Position = to_clip * vec4(vec4(position, 1.0) * bone, 1.0);
}

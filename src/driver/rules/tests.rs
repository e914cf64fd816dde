use super::*;
use crate::Strategy::BufferData;
use proptest::prelude::{ProptestConfig, any, prop_assert, proptest};
use proptest::test_runner::RngSeed;

/// Vendor, renderer and version.
type Strings = [&'static str; 3];

fn identity([vendor, renderer, version]: [&str; 3], platform: Platform) -> Identity {
    Identity { vendor: vendor.into(), renderer: renderer.into(), version: version.into(), platform }
}

fn avoided(strings: Strings, platform: Platform, target: Target) -> Vec<Strategy> {
    let driver = identity(strings, platform);
    Strategy::ALL.iter().copied().filter(|&one| against(&driver, target, one).is_some()).collect()
}

const GEFORCE: Strings =
    ["NVIDIA Corporation", "NVIDIA GeForce RTX 3060/PCIe/SSE2", "4.6.0 NVIDIA 535.183.01"];
const ADRENO: Strings =
    ["Qualcomm", "Adreno (TM) 306", "OpenGL ES 3.0 V@140.0 AU@ (GIT@I86da836d38)"];
const MALI: Strings = ["ARM", "Mali-G72", "OpenGL ES 3.2 v1.r16p0-01rel0"];
const POWERVR: Strings =
    ["Imagination Technologies", "PowerVR Rogue GE8320", "OpenGL ES 3.2 build 1.13@5776728"];
const RADEON: Strings =
    ["ATI Technologies Inc.", "AMD Radeon RX 6700 XT", "4.6.0 Core Profile Context 23.11.1.231017"];
const APPLE: Strings = ["Apple", "Apple M1", "4.1 Metal - 88.1"];
const VIRGL: Strings =
    ["Mesa/X.org", "virgl (LLVMPIPE (LLVM 15.0.6, 256 bits))", "4.3 (Core Profile) Mesa 22.3.6"];
const ANGLE: Strings = [
    "Google Inc. (NVIDIA)",
    "ANGLE (NVIDIA, Vulkan 1.3.277 (NVIDIA GeForce GTX 1060 (0x00001C03)), NVIDIA)",
    "OpenGL ES 3.1.0 (ANGLE 2.1.0)",
];
const ANGLE_D3D11: Strings = [
    "Google Inc. (NVIDIA)",
    "ANGLE (NVIDIA, NVIDIA GeForce GTX 1060 Direct3D11 vs_5_0 ps_5_0, D3D11)",
    "OpenGL ES 3.0.0 (ANGLE 2.1.0)",
];

#[test]
fn proprietary_drivers_get_their_rules() {
    let avoided = |strings| avoided(strings, Platform::Other, Target::Vertex);
    assert_eq!(avoided(GEFORCE), [MapRange]);
    assert_eq!(avoided(ADRENO), [PersistentFlush, MapRange, SubData]);
    assert_eq!(avoided(MALI), [MapRange, SubData]);
    assert_eq!(avoided(POWERVR), [MapRange, SubData]);
    assert_eq!(avoided(RADEON), []);
}

#[test]
fn other_drivers_for_the_same_hardware_get_none() {
    for strings in [
        ANGLE,
        [
            "AMD",
            "AMD Radeon RX 580 Series (polaris10, LLVM 15.0.7, DRM 3.49)",
            "4.6 (Core Profile) Mesa 23.0.4",
        ],
        ["nouveau", "NV124", "4.3 (Core Profile) Mesa 22.3.6"],
        ["freedreno", "FD630", "OpenGL ES 3.2 Mesa 23.1.0"],
        ["Arm", "Mali-G52 (Panfrost)", "OpenGL ES 3.1 Mesa 25.0.7"],
        [
            "Mesa",
            "zink Vulkan 1.3(NVIDIA GeForce RTX 3060 (NVIDIA_PROPRIETARY))",
            "4.6 (Core Profile) Mesa 26.2.3",
        ],
        ["Intel", "Intel(R) UHD Graphics 620", "4.6.0 - Build 27.20.100.9664"],
        [
            "Microsoft Corporation",
            "D3D12 (Qualcomm(R) Adreno(TM) 690 GPU)",
            "4.2 (Core Profile) Mesa 23.2.1",
        ],
        ["", "", ""],
    ] {
        assert_eq!(avoided(strings, Platform::Other, Target::Vertex), [], "{strings:?}");
        let zink = strings[1].starts_with("zink");
        let faulty_pixel_buffers = zink || strings[1].starts_with("ANGLE");
        let slow_updates = strings[1].starts_with("ANGLE");
        let own = Quirks { faulty_pixel_buffers, slow_updates, ..Quirks::default() };
        let reads_in_draws = strings[1].starts_with("llvmpipe");
        let own = Quirks { reads_in_draws, reuses_busy_storage: zink, hoists_copies: zink, ..own };
        let own = Quirks { racy_fences: zink, hoists_uploads: zink, stale_kernels: zink, ..own };
        assert_eq!(quirks(&identity(strings, Platform::Other)), own, "{strings:?}");
    }
}

#[test]
fn macos_unpacks_pixels_from_offset_zero() {
    assert_eq!(avoided(APPLE, Platform::MacOs, Target::PixelUnpack), Strategy::ALL[..4]);
    assert_eq!(avoided(APPLE, Platform::MacOs, Target::Vertex), []);
    assert_eq!(avoided(ANGLE, Platform::MacOs, Target::PixelUnpack), []);
}

#[test]
fn angle_on_d3d11_avoids_what_copies_the_whole_ring() {
    let avoided = |target| avoided(ANGLE_D3D11, Platform::Other, target);
    for target in [Target::Vertex, Target::Index] {
        assert_eq!(avoided(target), [MapRange]);
    }
    for target in [Target::Uniform, Target::Storage, Target::Indirect, Target::PixelUnpack] {
        assert_eq!(avoided(target), [MapRange, SubData]);
    }
}

#[test]
fn the_web_avoids_updates_but_for_vertices_on_llvmpipe() {
    let avoids = |strings, target| avoided(strings, Platform::Web, target).contains(&SubData);
    let firefox = |renderer| ["Mozilla", renderer, "WebGL 2.0"];
    for &target in Target::ALL {
        for strings in [
            ["WebKit", "WebKit WebGL", "WebGL 2.0 (OpenGL ES 3.0 Chromium)"],
            firefox("ANGLE (Intel, Intel(R) HD Graphics Direct3D11 vs_5_0 ps_5_0), or similar"),
            firefox("Apple M1, or similar"),
        ] {
            assert!(avoids(strings, target), "{strings:?} {target}");
        }
    }
    let on_llvmpipe = [Target::Vertex, Target::Index, Target::Uniform, Target::PixelUnpack]
        .map(|target| avoids(firefox("llvmpipe, or similar"), target));
    assert_eq!(on_llvmpipe, [false, true, true, true]);
}

#[test]
fn crashes_are_worked_around() {
    let quirks = |strings| quirks(&identity(strings, Platform::Other));
    for (version, hasty_fences, racy_fences) in [
        ("4.6 (Core Profile) Mesa 22.3.6", true, false),
        ("OpenGL ES 3.2 Mesa 24.2.8-1ubuntu1~24.04.1", true, true),
        ("4.6 (Core Profile) Mesa 25.0.7-2~bpo12+1", false, true),
        ("4.6 (Core Profile) Mesa 26.2.3", false, true),
        ("4.6", true, true),
    ] {
        let zink = ["Mesa", "zink Vulkan 1.3(llvmpipe (LLVM 15.0.6, 256 bits))", version];
        let reorders_uploads = version.contains("Mesa 24") || version.contains("Mesa 25");
        let hoists_uploads = version.contains("Mesa 26") || !version.contains("Mesa");
        let dangling_contexts = version.contains("Mesa 22");
        let rest = Quirks { faulty_pixel_buffers: true, stale_kernels: true, ..Quirks::default() };
        let rest = Quirks {
            dangling_contexts,
            reuses_busy_storage: hoists_uploads,
            hoists_copies: racy_fences,
            ..rest
        };
        assert_eq!(
            quirks(zink),
            Quirks { hasty_fences, racy_fences, reorders_uploads, hoists_uploads, ..rest }
        );
    }
    assert_eq!(quirks(RADEON), Quirks { over_reads: true, ..Quirks::default() });
    let virgl =
        Quirks { loses_indirect_binding: true, blocking_pack_buffers: true, ..Quirks::default() };
    assert_eq!(quirks(VIRGL), virgl);
    assert!(quirks(APPLE).fragile_uploads && !quirks(MALI).harmful_status_checks);
    assert!(super::quirks(&identity(RADEON, Platform::MacOs)).fragile_uploads);
    assert!(quirks([MALI[0], "Mali-T880", MALI[2]]).harmful_status_checks);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_strings_leave_every_strategy_in_the_order(
        vendor in "(?s)(NVIDIA|ARM|ATI| |İ)?.{0,12}",
        renderer in any::<String>(),
        version in "(?s).{0,12}(Mesa |ANGLE)?[0-9.]{0,14}",
    ) {
        let driver = identity([&vendor, &renderer, &version], Platform::MacOs);
        quirks(&driver);
        driver.mesa();
        for &target in Target::ALL {
            prop_assert!(against(&driver, target, BufferData).is_none(), "it is free of rules");
        }
    }

    #[test]
    fn any_text_parses_as_a_strategy_or_lists_them(text in any::<String>()) {
        if let Err(error) = text.parse::<Strategy>() {
            prop_assert!(error.to_string().contains("map-range"));
        }
    }
}

# What the distributions hold, and what the packaging tools make of them and of the workflows.
source "$here/checks/common.sh"
build_distributions
build_pure_wheel

"$tools/python" "$here/checks/contents.py" "$clone" "$sdist" "$wheel" "$pure_wheel"
"$tools/twine" check --strict "$sdist" "$wheel" "$pure_wheel"
"$tools/abi3audit" --strict --summary "$wheel"
"$tools/auditwheel" show "$wheel" | tee auditwheel.txt
grep --quiet '"manylinux_' auditwheel.txt || fail "the wheel fits no manylinux policy"

conda_env actionlint actionlint
(cd "$clone" && "$cache/actionlint/bin/actionlint")
echo "actionlint is clean"

# identifiers PLATFORM ARCHITECTURES: what the runners of that system build between them.
identifiers() {
    "$tools/cibuildwheel" --config-file wheels-config/cibuildwheel.toml \
        --print-build-identifiers --platform "$1" --archs "$2"
}
cd "$clone"
{
    identifiers linux x86_64,aarch64
    identifiers macos x86_64,arm64
    identifiers windows AMD64,ARM64
} | sort | tee "$work/identifiers.txt" | xargs -n 4
printf '%s\n' cp3{11,14t,15t}-{{many,musl}linux_{x86_64,aarch64},macosx_{x86_64,arm64},win_{amd64,arm64}} |
    sort | diff - "$work/identifiers.txt"
